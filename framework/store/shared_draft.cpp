#include "store/shared_draft.hpp"

#include <clweave/sdk/error.hpp>

#include <cstring>
#include <mutex>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clweave {
namespace {

// A file's device number differs from host to host, and its inode does not.
std::string draft_stamp(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)
               ? cat(status.st_ino, ' ', status.st_size, ' ', status.st_mtim.tv_sec)
               : "";
}

} // namespace

// NFS widens a write past the file's end to whole pages, which would wipe another host's bytes.
DraftPlace sized_draft(DraftPlace place) {
    if (truncate(place.path.c_str(), place.offset + place.type.bytes()) != 0) {
        throw failure("cannot write ", place.name, ": ", std::strerror(errno));
    }
    place.stamp = draft_stamp(place.path);
    return place;
}

bool is_visible(const DraftPlace& place) {
    return draft_stamp(place.path) == place.stamp && access(place.path.c_str(), W_OK) == 0;
}

// NFS does the same where a file is open for reading too.
SharedDraft::SharedDraft(DraftPlace where)
    : place(std::move(where)), file_(std::make_unique<DataFile>(place.path, O_WRONLY, place.name)) {
}

void SharedDraft::write(const Region& region, const std::byte* data) const {
    const std::shared_lock lock(mutex_);
    const int64_t size = size_of(place.type.dtype);
    if (file_) {
        for_each_run(region, place.type.shape, [&](int64_t index, int64_t done, int64_t count) {
            file_->write(place.offset + index * size, count * size, data + done * size);
        });
    }
}

void SharedDraft::close() {
    const std::lock_guard lock(mutex_);
    if (const auto file = std::move(file_)) {
        file->close();
    }
}

} // namespace clweave
