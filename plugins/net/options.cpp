#include "options.hpp"

#include <clweave/sdk/byte_size.hpp>

namespace clweave::net {

const std::string& protocol_among(const Stage& stage, const std::vector<std::string>& protocols) {
    const std::string& protocol = stage.text("protocol");
    if (std::ranges::count(protocols, protocol) == 0) {
        // The other end's protocol is one letter away, so a near miss is no guide here.
        throw invalid("unknown protocol '", protocol, "'; choose from ", join(protocols))
            .at("protocol");
    }
    return protocol;
}

void require_protocol(const Stage& stage, const char* option, bool is_set,
                      std::string_view prefix) {
    if (is_set && !stage.text("protocol").starts_with(prefix)) {
        throw invalid("'", option, "' is for ", prefix, ", not ", stage.text("protocol"),
                      "; remove it")
            .at(option);
    }
}

Address::Address(const Stage& stage) {
    const std::string& text = stage.text("address");
    const auto refusal = [&](const auto&... reason) {
        return invalid("the address '", text, "' ", reason...).at("address");
    };
    if (const size_t scheme = text.find("://"); scheme != std::string::npos) {
        throw refusal("is not HOST:PORT; leave out ", text.substr(0, scheme + 3));
    }
    const size_t colon = text.rfind(':');
    if (colon == std::string::npos) {
        throw refusal("is not HOST:PORT; write one like 127.0.0.1:5555");
    }
    host = text.substr(0, colon);
    port = text.substr(colon + 1);
    if (host.starts_with('[') && host.ends_with(']')) {
        host = host.substr(1, host.size() - 2);
    } else if (host.find(':') != std::string::npos) {
        throw refusal("is not HOST:PORT; an IPv6 host goes in brackets, as in '[::1]:5555'");
    }
    if (host.empty() || host == "*") {
        throw refusal("names no host; write 127.0.0.1 for this machine alone, or 0.0.0.0 to "
                      "listen to anyone who can reach it");
    }
    uint16_t number = 0;
    const char* end = port.data() + port.size();
    if (std::from_chars(port.data(), end, number).ptr != end || number == 0) {
        throw refusal("needs a port from 1 to 65535");
    }
}

Numbering::Numbering(const Stage& stage) {
    const std::string& name = stage.text("sequence");
    if (name != "none") {
        bytes = name.starts_with("u32") ? 4 : 8;
        is_big_endian = name.ends_with("be");
    }
}

uint64_t Numbering::read(const std::byte* packet) const {
    uint64_t number = 0;
    for (int64_t k = 0; k < bytes; ++k) {
        number = number << 8 | std::to_integer<uint64_t>(packet[is_big_endian ? k : bytes - 1 - k]);
    }
    return number;
}

void Numbering::write(uint64_t number, std::byte* packet) const {
    for (int64_t k = 0; k < bytes; ++k) {
        packet[is_big_endian ? bytes - 1 - k : k] = static_cast<std::byte>(number >> (8 * k));
    }
}

int64_t header_bytes(const Stage& stage) {
    const int64_t number = Numbering(stage).bytes;
    const int64_t header = stage.has("header") ? stage.integer("header") : number;
    if (header < number || header >= largest_datagram) {
        throw invalid("'header' includes the sequence number and must leave room for samples; "
                      "give ",
                      number, " to ", largest_datagram - 1)
            .at("header");
    }
    return header;
}

int64_t buffer_bytes(const Stage& stage) {
    try {
        return parse_bytes(stage.text("buffer"));
    } catch (const Error& error) {
        throw error.at("buffer");
    }
}

} // namespace clweave::net
