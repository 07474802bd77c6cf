// The system's sockets and addresses.
#pragma once

#include <clweave/sdk/stage.hpp>

#include <sys/socket.h>

namespace clweave::net {

/// A stage's `address`, looked up. IPv4 is preferred, as most radio programs listen only there.
struct Endpoint {
    sockaddr_storage storage{};
    socklen_t size = 0;

    explicit Endpoint(const Stage& stage);

    [[nodiscard]] const sockaddr* get() const {
        return reinterpret_cast<const sockaddr*>(&storage);
    }
    [[nodiscard]] bool is_multicast() const;

    /// "127.0.0.1:5555" or "[::1]:5555"
    [[nodiscard]] std::string text() const;
};

class Socket {
  public:
    Socket(const Endpoint& endpoint, int type);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket();

    [[nodiscard]] int get() const { return descriptor_; }

    /// Whether the system took the option.
    template <class T> bool set(int option, const T& value) const {
        return setsockopt(descriptor_, SOL_SOCKET, option, &value, sizeof value) == 0;
    }

  private:
    int descriptor_;
};

/// "cannot listen on 127.0.0.1:5555: ...", with advice for the usual values of errno.
Error socket_failure(const Stage& stage, std::string_view action, int code);

} // namespace clweave::net
