// A TCP client: bare samples, until the server closes the connection.
#include "socket.hpp"
#include "transport.hpp"

#include <cerrno>

#include <poll.h>

namespace clweave::net {
namespace {

class TcpReceiver : public Receiver {
  public:
    /// Does not wait for the connection, which can take minutes to fail.
    explicit TcpReceiver(Inbox& inbox)
        : inbox_(inbox), endpoint_(inbox.stage), socket_(endpoint_, SOCK_STREAM | SOCK_NONBLOCK),
          to_skip_(inbox.stage.has("offset") ? inbox.stage.integer("offset") : 0) {
        if (connect(socket_.get(), endpoint_.get(), endpoint_.size) != 0 && errno != EINPROGRESS) {
            throw socket_failure(inbox.stage, "connect to", errno);
        }
    }

    bool receive() override {
        pollfd wanted{socket_.get(), POLLIN, 0};
        if (poll(&wanted, 1, longest_wait_ms) <= 0) {
            return true;
        }
        const ssize_t count = recv(socket_.get(), bytes_.data(), bytes_.size(), 0);
        if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
            return true;
        }
        if (count > 0) {
            has_begun_ = true;
            Bytes samples(bytes_.data(), count);
            to_skip_ -= std::ssize(take_front(samples, to_skip_));
            inbox_.queue.add_when_room(samples);
            return true;
        }
        if (count < 0 && !has_begun_) {
            throw socket_failure(inbox_.stage, "connect to", errno);
        }
        if (to_skip_ > 0) {
            throw failure("the connection ended ", to_skip_, " bytes before the offset")
                .at("offset");
        }
        if (count < 0) {
            inbox_.warn("the connection broke, so the stream ends here");
        }
        return false;
    }

  private:
    Inbox& inbox_;
    Endpoint endpoint_;
    Socket socket_;
    int64_t to_skip_;
    bool has_begun_ = false;
    std::vector<std::byte> bytes_ = std::vector<std::byte>(1 << 18);
};

} // namespace

std::unique_ptr<Receiver> tcp_receiver(Inbox& inbox) {
    return std::make_unique<TcpReceiver>(inbox);
}

} // namespace clweave::net
