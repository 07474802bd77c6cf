// Zip and tar files, through libarchive. No member is ever written under its own name.
#pragma once

#include "../common/datasets.hpp"
#include "../common/packed.hpp"

#include <memory>

namespace clweave::io {

struct Member {
    std::string name;
    int64_t bytes;
    size_t index;                  ///< among all entries
    std::optional<int64_t> offset; ///< in the archive, if it lies there as it is
    bool has_checksum;
};

/// A file of its own, or a member of an archive.
class Entry {
  public:
    Entry(const std::string& path, const std::string& name);
    Entry(std::shared_ptr<const File> archive, Member member);

    [[nodiscard]] const Member& member() const { return member_; }
    [[nodiscard]] const std::string& name() const { return name_; } ///< for messages
    [[nodiscard]] Access access(const FormatFile& source) const {
        return is_bare() ? Access::any : access_when_unpacked(source);
    }

    /// Up to `bytes` from its start.
    [[nodiscard]] std::string peek(int64_t bytes) const;

    /// The first call reads all of a member, and refuses it if its length or checksum is not as
    /// stated.
    void read(Packed packed, const Region& region, std::byte* data);

  private:
    [[nodiscard]] bool is_bare() const { return member_.offset && !member_.has_checksum; }
    [[nodiscard]] File unpack() const;

    std::shared_ptr<const File> file_;
    Member member_;
    std::string name_;
    std::shared_ptr<const File> unpacked_; ///< has the member at its offset, or else at 0
};

class Archive {
  public:
    explicit Archive(const FormatFile& source);

    /// The regular files whose names end so, in any case.
    [[nodiscard]] std::vector<Entry> entries(std::string_view ending) const;

    /// The one of them that `dataset` names, without the ending, or else the only one.
    [[nodiscard]] Entry choose(const FormatFile& source, std::string_view ending) const;

  private:
    struct Listing;

    std::shared_ptr<const File> file_;
    std::shared_ptr<const Listing> listing_;
};

/// Fills an empty file with a tar of these files, under these names.
void write_tar(const File& target, const std::vector<std::pair<std::string, const File*>>& members);

} // namespace clweave::io
