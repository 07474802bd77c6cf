#include "operations.hpp"

#include <clweave/sdk/plugin.hpp>

namespace clweave::net {
namespace {

bool always_live(const Stage& /*stage*/) { return true; }

Operation& define_sequence(Operation& operation, const char* help) {
    return operation.choice("sequence", {"none", "u32le", "u64le", "u32be", "u64be"}, help);
}

Operation& define_receive(Operation& operation, bool is_stored) {
    operation.flags(CLW_OP_UNKNOWN_LENGTH)
        .required<std::string>("protocol", "zmq-sub, zmq-pull, udp or tcp")
        .required<std::string>("address", "HOST:PORT. UDP listens there; the others connect to it")
        .optional<Dtype>("dtype", "The type of raw samples. With an IQ format: complex64 (the "
                                  "default) or complex128")
        .choice("format", {"raw", "cu8", "cs8", "cs16", "cf32"},
                "Little-endian samples of `dtype`, or a radio's I and Q, scaled as `read` does")
        .optional<Shape>("shape", "The lengths, of which the first is -1 (by default [-1])")
        .optional<double>("rate", "Samples a second", positive)
        .optional<int64_t>("sample_axis", "The axis that the rate puts in seconds; by default the "
                                          "last, or the -1 of a shape such as [-1, 2]")
        .optional<double>("centre", "The frequency in Hz to which complex samples were tuned",
                          Range{-1e18, 1e18})
        .option<std::string>("buffer", "256MiB", "How much may wait while the job is behind");
    return define_sequence(operation, "UDP: the type of the number that starts each packet")
        .optional<int64_t>("header",
                           "UDP: bytes to skip in each packet, the sequence number included; by "
                           "default that number's size",
                           not_negative)
        .optional<int64_t>("offset", "TCP: bytes to skip at the start (by default 0)", not_negative)
        .option<bool>("eof", false, "UDP and ZeroMQ: an empty packet ends the stream")
        .infer([=](const Stage& stage) { return infer_receive(stage, is_stored); })
        .source(open_receive)
        .live(always_live);
}

void define_send(Plugin& plugin) {
    Operation& operation =
        plugin.operation("send", "Sends samples over the network as soon as they are computed.")
            .flags(CLW_OP_UNKNOWN_LENGTH)
            .input("x", all_types, "The samples, which go out raw and little-endian")
            .required<std::string>("protocol", "zmq-pub, zmq-push or udp")
            .required<std::string>("address", "HOST:PORT. ZeroMQ listens there; UDP sends to it")
            .optional<int64_t>("packet",
                               "Bytes of samples in a packet. By default, UDP fills 1472 bytes, "
                               "and ZeroMQ sends the whole rows that are ready",
                               Range{1, 1 << 30});
    define_sequence(operation, "UDP: starts each packet with a number of this type, from 1")
        .option<bool>("eof", false, "Ends with an empty packet")
        .infer([](const Stage& stage) {
            check_send(stage);
            return Outputs();
        })
        .sink(open_send)
        .live(always_live);
}

} // namespace
} // namespace clweave::net

CLWEAVE_PLUGIN("net", "1.0.0", plugin) {
    using namespace clweave::net;
    plugin.service(CLW_SERVICE_LATER_BUILT_IN, nullptr);
    define_receive(plugin.operation("receive", "Receives a stream of samples from the network."),
                   false)
        .expand(expand_receive)
        .stream({.kind = clweave::Streaming::Kind::expands});
    define_receive(plugin.operation("receive_stored", "Receives samples without scaling them."),
                   true)
        .flags(CLW_OP_PRIVATE);
    define_send(plugin);
}
