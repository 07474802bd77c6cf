// The options that `receive` and `send` share. Reading them opens nothing and looks up no name.
#pragma once

#include <clweave/sdk/stage.hpp>

namespace clweave::net {

/// The most that one UDP packet carries over IPv4.
constexpr int64_t largest_datagram = 65507;

/// Refuses a `protocol` that is not one of these.
const std::string& protocol_among(const Stage& stage, const std::vector<std::string>& protocols);

/// Refuses `option` if it `is_set` and the protocol does not begin with `prefix`.
void require_protocol(const Stage& stage, const char* option, bool is_set, std::string_view prefix);

struct Address {
    std::string host;
    std::string port;

    explicit Address(const Stage& stage);
};

/// The number at the start of each packet.
struct Numbering {
    int64_t bytes = 0; ///< 0 if there is none
    bool is_big_endian = false;

    explicit Numbering(const Stage& stage);

    [[nodiscard]] uint64_t read(const std::byte* packet) const;
    void write(uint64_t number, std::byte* packet) const;

    /// How far `number` is after `base`, or before it if negative. Numbers wrap around.
    [[nodiscard]] int64_t distance(uint64_t number, uint64_t base) const {
        const int64_t unused = 64 - 8 * bytes;
        return static_cast<int64_t>((number - base) << unused) >> unused;
    }
};

/// The bytes before a UDP packet's samples.
int64_t header_bytes(const Stage& stage);

int64_t buffer_bytes(const Stage& stage);

} // namespace clweave::net
