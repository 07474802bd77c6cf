// Keeping a checkpoint's folder to one run, across the hosts that share it.
#pragma once

#include "core/data_file.hpp"

#include <clweave/sdk/error.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace clweave {

/// NFS keeps a folder's lock within one host, and shares only that of a file which is open for
/// writing. The folder is locked too, for that is all that clweave 0.1.0 looks at.
class FolderLock {
  public:
    explicit FolderLock(const std::string& folder)
        : path_(folder + "/.lock"), folder_(folder, O_RDONLY | O_DIRECTORY) {
        if (folder_.lock()) {
            file_ = std::make_unique<DataFile>(path_, O_RDWR | O_CREAT);
        }
        // A run that was just ending may have removed the file between our opening and locking it.
        if (!file_ || !file_->lock() || !file_->has_its_name()) {
            throw invalid("--checkpoint: another run is using ", folder,
                          "; wait for it, or name another folder");
        }
    }

    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock() { unlink(path_.c_str()); }

  private:
    std::string path_;
    DataFile folder_;
    std::unique_ptr<DataFile> file_;
};

} // namespace clweave
