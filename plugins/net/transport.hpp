// What each protocol implements. Making a receiver or a sender opens its socket.
#pragma once

#include "sample_queue.hpp"

#include <clweave/sdk/stage.hpp>

#include <set>

namespace clweave::net {

/// The longest that a receiver waits in one call, and so the longest that closing one takes.
constexpr int longest_wait_ms = 10;

/// Where a receiver puts its samples and its complaints. Only the receiving thread uses it.
class Inbox {
  public:
    Inbox(const Stage& receive, Decoder decoder);

    Stage stage;
    SampleQueue queue;

    /// `message` is a literal. Cheap enough to call for each packet.
    void warn(const char* message);

    /// For a sender that cannot be made to wait: what the buffer has no room for becomes zeros.
    void add(Bytes samples);

    /// Without the bytes after the last whole sample, which would shift all later samples.
    Bytes whole_samples(Bytes payload);

  private:
    std::set<const char*> said_;
};

class Receiver {
  public:
    virtual ~Receiver() = default;
    /// Waits briefly, and moves what has come to the inbox. False once the stream has ended.
    virtual bool receive() = 0;
};

std::unique_ptr<Receiver> udp_receiver(Inbox& inbox);
std::unique_ptr<Receiver> tcp_receiver(Inbox& inbox);
std::unique_ptr<Receiver> zeromq_receiver(Inbox& inbox);

class Sender {
  public:
    virtual ~Sender() = default;
    /// Sends the samples in packets of the sender's size, of which the last may be shorter.
    virtual void send(Bytes samples) = 0;
    /// Returns once everything has left, after an empty packet if `eof`.
    virtual void finish(bool eof) = 0;
};

std::unique_ptr<Sender> udp_sender(const Stage& stage, int64_t packet_bytes);
std::unique_ptr<Sender> zeromq_sender(const Stage& stage, int64_t packet_bytes);

/// Removes up to `bytes` from the front of `samples`, and returns them.
inline Bytes take_front(Bytes& samples, int64_t bytes) {
    const Bytes front = samples.first(std::min(bytes, std::ssize(samples)));
    samples = samples.subspan(front.size());
    return front;
}

} // namespace clweave::net
