#include "pipe.hpp"

#include <atomic>

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace clweave::io {

Pipe::Pipe(const std::string& path, const std::string& name) {
    static std::atomic<bool> input_taken;
    if (path == "-" && input_taken.exchange(true)) {
        throw invalid("standard input can be read only once; save it to a file first").at("path");
    }
    const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        throw bad_file(name, "cannot be opened: ", system_message());
    }
    file_ = File(descriptor, name);
    // With the usual 64 KiB, the writer stalls whenever the reader is busy. This is Linux's limit.
    constexpr int buffer_bytes = 1 << 20;
    if (fcntl(descriptor, F_GETPIPE_SZ) < buffer_bytes) {
        fcntl(descriptor, F_SETPIPE_SZ, buffer_bytes);
    }
}

int64_t Pipe::read(void* data, int64_t least, int64_t most) {
    int64_t done = 0;
    while (done < most && !has_ended_) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
        const int64_t wait_ms = done < least ? std::max<int64_t>(left.count(), 0) : 0;
        pollfd wanted{file_.descriptor(), POLLIN, 0};
        const int ready = poll(&wanted, 1, static_cast<int>(wait_ms));
        const auto bytes = static_cast<size_t>(std::min(most - done, std::ssize(cached_)));
        const ssize_t count = ready > 0 ? ::read(wanted.fd, cached_.data(), bytes) : -1;
        if (ready != 0 && count < 0 && errno != EINTR && errno != EAGAIN) {
            throw system_failure("read", file_.name());
        }
        if (count < 0) {
            break;
        }
        std::copy_n(cached_.data(), count, static_cast<char*>(data) + done);
        has_ended_ = count == 0;
        done += count;
    }
    return done;
}

int64_t Pipe::waiting_bytes() const {
    int bytes = 0;
    return ioctl(file_.descriptor(), FIONREAD, &bytes) == 0 ? bytes : 0;
}

} // namespace clweave::io
