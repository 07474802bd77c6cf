// Where an output goes, and how it appears there whole or not at all.
#pragma once

#include "../common/file.hpp"

#include <clweave/sdk/stage.hpp>

namespace clweave::io {

/// Where an output goes, once symbolic links are followed.
struct Target {
    enum class Kind {
        file,   ///< replaced by renaming
        stream, ///< a pipe, a device or an inherited descriptor: gets a copy at the end
        null    ///< /dev/null
    };

    /// "-" is standard output. Refuses a path that cannot be written.
    explicit Target(const std::string& given, bool is_live = false);

    /// Empties a file. Waits for a named pipe's reader.
    [[nodiscard]] File open_in_place() const;

    std::string name;
    std::string path;
    Kind kind = Kind::file;
    int inherited = -1; ///< the N of /dev/fd/N
};

/// The file that a format writes. Where the file system allows, it has no name until it is
/// complete, so that not even a kill leaves anything behind.
class Draft {
  public:
    explicit Draft(Target target);
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    [[nodiscard]] const std::string& path() const { return path_; }
    /// Warns of drafts that killed runs left in the folder. Only a file system that gives every
    /// file a name, such as NFS, collects those.
    void warn_of_abandoned(const Stage& stage) const;
    [[nodiscard]] int64_t size() const { return file_.size(); }
    /// One that other processes can open. For other hosts, the draft takes its hidden name now.
    std::string shared_path(bool for_all_hosts);
    void finish();
    /// With `may_undo`, the old file is kept until the draft is destroyed.
    void commit(bool may_undo);
    /// Brings back what was there before the commit, as far as the file system allows.
    void undo() const;

  private:
    void take_hidden_name();
    void copy_to_stream() const;

    Target target_;
    std::string folder_;
    File file_;
    std::string path_;
    std::string hidden_name_; ///< to remove unless it was renamed
    bool was_absent_ = false; ///< the target, before a commit that may be undone
};

} // namespace clweave::io
