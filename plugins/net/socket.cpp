#include "socket.hpp"

#include "options.hpp"

#include <cerrno>
#include <cstring>
#include <system_error>

#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

namespace clweave::net {

Endpoint::Endpoint(const Stage& stage) {
    const Address address(stage);
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
    addrinfo* found = nullptr;
    if (const int code = getaddrinfo(address.host.c_str(), address.port.c_str(), &hints, &found)) {
        throw failure("cannot find the host '", address.host, "': ", gai_strerror(code))
            .at("address");
    }
    const addrinfo* chosen = found;
    while (chosen != nullptr && chosen->ai_family != AF_INET) {
        chosen = chosen->ai_next;
    }
    chosen = chosen != nullptr ? chosen : found;
    size = chosen->ai_addrlen;
    std::memcpy(&storage, chosen->ai_addr, size);
    freeaddrinfo(found);
}

bool Endpoint::is_multicast() const {
    if (storage.ss_family == AF_INET6) {
        return IN6_IS_ADDR_MULTICAST(&reinterpret_cast<const sockaddr_in6*>(get())->sin6_addr);
    }
    return IN_MULTICAST(ntohl(reinterpret_cast<const sockaddr_in*>(get())->sin_addr.s_addr));
}

std::string Endpoint::text() const {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(get(), size, host.data(), NI_MAXHOST, port.data(), NI_MAXSERV,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return storage.ss_family == AF_INET6 ? cat('[', host.data(), "]:", port.data())
                                         : cat(host.data(), ':', port.data());
}

Socket::Socket(const Endpoint& endpoint, int type)
    : descriptor_(socket(endpoint.storage.ss_family, type | SOCK_CLOEXEC, 0)) {
    if (descriptor_ < 0) {
        throw failure("cannot open a socket: ", std::generic_category().message(errno))
            .at("address");
    }
}

Socket::~Socket() { close(descriptor_); }

Error socket_failure(const Stage& stage, std::string_view action, int code) {
    const char* advice = code == EADDRINUSE ? "; stop what listens there, or choose another port"
                         : code == EADDRNOTAVAIL ? "; name an address of this machine"
                         : code == ECONNREFUSED  ? "; start the server first"
                                                 : "";
    return failure("cannot ", action, ' ', stage.text("address"), ": ",
                   std::generic_category().message(code), advice)
        .at("address");
}

} // namespace clweave::net
