// Zip and tar files, through libarchive. No member is ever written under its own name.
#pragma once

#include "../common/datasets.hpp"

#include <memory>

namespace clweave::io {

struct Member {
    std::string name;
    int64_t bytes;
    size_t index;                  ///< among all entries
    std::optional<int64_t> offset; ///< in the archive, if it lies there as it is
    bool has_checksum;
};

class Archive {
  public:
    explicit Archive(const FormatFile& source);

    /// The regular files whose names end so, in any case.
    [[nodiscard]] std::vector<Member> members(std::string_view ending) const;

    /// The one of them that `dataset` names, without the ending, or else the only one.
    [[nodiscard]] Member choose(const FormatFile& source, std::string_view ending) const;

    /// Up to `bytes` from a member's start.
    [[nodiscard]] std::string peek(const Member& member, int64_t bytes) const;

    /// A file that has the member at `member.offset`, or else at 0. The first call reads it all,
    /// and refuses it if its length or checksum is not as stated.
    const File& unpacked(const Member& member);

  private:
    struct Listing;

    File file_;
    std::shared_ptr<const Listing> listing_;
    std::shared_ptr<const File> unpacked_;
};

/// Fills an empty file with a tar of these files, under these names.
void write_tar(const File& target, const std::vector<std::pair<std::string, const File*>>& members);

} // namespace clweave::io
