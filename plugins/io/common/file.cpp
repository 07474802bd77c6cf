#include "file.hpp"

#include "cache.hpp"

#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clweave::io {
namespace {

struct stat status_of(const File& file) {
    struct stat status {};
    if (fstat(file.descriptor(), &status) != 0) {
        throw system_failure("examine", file.name());
    }
    return status;
}

std::string version_of(const struct stat& s) {
    return cat(s.st_dev, ' ', s.st_ino, ' ', s.st_size, ' ', s.st_mtim.tv_sec, '.',
               s.st_mtim.tv_nsec);
}

/// Empty for a file that is not there.
std::string version_at(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 ? version_of(status) : "";
}

/// Whether a failed write should be tried again. An inherited pipe may be non-blocking.
bool can_retry(int descriptor) {
    pollfd wanted{descriptor, POLLOUT, 0};
    return errno == EINTR || (errno == EAGAIN && (poll(&wanted, 1, -1) > 0 || errno == EINTR));
}

} // namespace

std::string system_message(int code) { return std::generic_category().message(code); }

Error system_failure(std::string_view verb, const std::string& name) {
    const int code = errno;
    return failure("cannot ", verb, " '", name, "': ", system_message(code),
                   code == ENOSPC || code == EDQUOT ? "; free some space, or write elsewhere" : "")
        .at("path");
}

File::File(int descriptor, std::string name, std::string_view verb)
    : File(descriptor, std::move(name)) {
    if (!is_open()) {
        throw system_failure(verb, name_);
    }
}

File& File::operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(name_, other.name_);
    return *this;
}

File::~File() {
    if (is_open()) {
        ::close(descriptor_);
    }
}

File File::for_reading(const std::string& path, const std::string& name) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        throw bad_file(name, "cannot be opened: ", system_message());
    }
    return {descriptor, name};
}

File File::for_writing(const std::string& path, const std::string& name) {
    return {open(path.c_str(), O_RDWR | O_CLOEXEC), name, "write"};
}

File File::duplicate(int descriptor, const std::string& name) {
    return {fcntl(descriptor, F_DUPFD_CLOEXEC, 0), name, "open"};
}

File File::temporary(const std::string& name) {
    const std::string folder = text_or_empty(std::getenv("TMPDIR"));
    std::string path = cat(folder.empty() ? "/var/tmp" : folder, "/.clweave-XXXXXX");
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    File file(descriptor, name, cat("make the temporary file '", path, "' for"));
    unlink(path.c_str());
    return file;
}

int64_t File::size() const { return status_of(*this).st_size; }

std::string File::identity() const {
    const struct stat s = status_of(*this);
    return cat(version_of(s), ' ', s.st_ctim.tv_sec, '.', s.st_ctim.tv_nsec, ' ', name_);
}

int64_t File::read_some(int64_t offset, void* data, int64_t bytes) const {
    int64_t done = 0;
    while (done < bytes) {
        const ssize_t count =
            pread(descriptor_, static_cast<char*>(data) + done, bytes - done, offset + done);
        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            throw system_failure("read", name_);
        }
        done += std::max<ssize_t>(count, 0);
    }
    return done;
}

void File::read(int64_t offset, void* data, int64_t bytes) const {
    if (read_some(offset, data, bytes) != bytes) {
        throw became_shorter(name_);
    }
}

std::string File::peek(int64_t offset, int64_t bytes) const {
    std::string text(bytes, '\0');
    text.resize(read_some(offset, text.data(), bytes));
    return text;
}

bool File::try_write(int64_t offset, std::string_view bytes) const {
    for (int64_t done = 0, all = std::ssize(bytes); done < all;) {
        const ssize_t count = offset == onward
                                  ? ::write(descriptor_, &bytes[done], all - done)
                                  : pwrite(descriptor_, &bytes[done], all - done, offset + done);
        if (count < 0 && !can_retry(descriptor_)) {
            return false;
        }
        done += std::max<ssize_t>(count, 0);
    }
    return true;
}

void File::write(int64_t offset, const void* data, int64_t bytes) const {
    write(offset, {static_cast<const char*>(data), static_cast<size_t>(bytes)});
}

void File::write(int64_t offset, std::string_view text) const {
    if (!try_write(offset, text)) {
        throw system_failure("write", name_);
    }
}

void File::show(std::string_view text) const {
    if (!try_write(onward, text)) {
        throw errno == EPIPE ? Error(CLW_CLOSED, cat("the reader of '", name_, "' has gone"))
                             : system_failure("write", name_);
    }
}

void File::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) {
        throw system_failure("write", name_);
    }
}

FileWatch::FileWatch(std::string path)
    : path_(std::move(path)),
      version_(shared<std::string>(path_, [&] { return version_at(path_); })) {}

void FileWatch::require_unchanged() const {
    if (const std::string now = version_at(path_); now != *version_ && !now.empty()) {
        throw failure("'", path_, "' changed during the run; run again once nothing writes to it")
            .at("path");
    }
}

uint64_t decode_unsigned(std::string_view bytes, std::endian order) {
    uint64_t value = 0;
    for (size_t k = 0; k < bytes.size(); ++k) {
        const size_t at = order == std::endian::big ? k : bytes.size() - 1 - k;
        value = value << 8 | static_cast<uint8_t>(bytes[at]);
    }
    return value;
}

std::string encode_unsigned(uint64_t value, size_t bytes) {
    return {reinterpret_cast<const char*>(&value), bytes};
}

} // namespace clweave::io
