#include "transport.hpp"

#include "options.hpp"

namespace clweave::net {

Inbox::Inbox(const Stage& receive, Decoder decoder)
    : stage(receive), queue(stage.output(), decoder, buffer_bytes(stage)) {}

void Inbox::warn(const char* message) {
    if (said_.insert(message).second) {
        stage.warn(message);
    }
}

void Inbox::add(Bytes samples) {
    if (!queue.add(samples)) {
        warn("the job fell behind and its buffer is full, so packets are dropped and become "
             "zeros; raise 'buffer', or lower the rate");
    }
}

Bytes Inbox::whole_samples(Bytes payload) {
    const size_t extra = payload.size() % queue.sample_bytes();
    if (extra != 0) {
        warn("a packet ends in the middle of a sample, whose bytes are dropped; check the type of "
             "the samples, and for UDP 'header'");
    }
    return payload.first(payload.size() - extra);
}

} // namespace clweave::net
