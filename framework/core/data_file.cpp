#include "core/data_file.hpp"

#include "core/system.hpp"

#include <clweave/sdk/error.hpp>

#include <cstring>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clweave {
namespace {

template <class Call, class Byte>
void move_all(Call call, int descriptor, int64_t offset, int64_t bytes, Byte* data,
              const char* verb, const std::string& name) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t moved = call(descriptor, data + done, bytes - done, offset + done);
        if (moved == 0 || (moved < 0 && errno != EINTR)) {
            throw failure("cannot ", verb, ' ', name, ": ",
                          moved == 0 ? "it ends too soon" : std::strerror(errno));
        }
        done += std::max<ssize_t>(moved, 0);
    }
}

} // namespace

DataFile::DataFile(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)) {
    if (descriptor < 0) {
        throw failure("cannot open ", name_, ": ", std::strerror(errno));
    }
}

DataFile::DataFile(const std::string& path, int flags, const std::string& name)
    : DataFile(open(path.c_str(), flags | O_CLOEXEC, 0666), name.empty() ? path : name) {}

DataFile::~DataFile() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

void DataFile::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) {
        throw failure("cannot write ", name_, ": ", std::strerror(errno));
    }
}

std::shared_ptr<DataFile> DataFile::temporary() {
    std::string folder = environment("TMPDIR");
    if (folder.empty()) {
        folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    }
    const auto name = cat("a temporary file in ", folder, " (TMPDIR picks another folder)");
    std::string path = folder + "/clweave-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path.c_str());
    }
    return std::shared_ptr<DataFile>(new DataFile(descriptor, name));
}

void DataFile::read(int64_t offset, int64_t bytes, void* data) const {
    move_all(pread, descriptor_, offset, bytes, static_cast<char*>(data), "read", name_);
}

void DataFile::write(int64_t offset, int64_t bytes, const void* data) const {
    move_all(pwrite, descriptor_, offset, bytes, static_cast<const char*>(data), "write", name_);
}

void DataFile::discard(int64_t offset, int64_t bytes) const {
    fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
}

void DataFile::sync() const {
    if (fsync(descriptor_) != 0 && errno != EINVAL) {
        throw failure("cannot write ", name_, ": ", std::strerror(errno));
    }
}

void DataFile::sync_file_system() const {
    if (syncfs(descriptor_) != 0) {
        throw failure("cannot write in ", name_, ": ", std::strerror(errno));
    }
}

int64_t DataFile::size() const {
    struct stat status {};
    return fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

bool DataFile::has_its_name() const {
    struct stat own {};
    struct stat named {};
    return fstat(descriptor_, &own) == 0 && stat(name_.c_str(), &named) == 0 &&
           own.st_ino == named.st_ino;
}

bool DataFile::lock() const {
    return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

} // namespace clweave
