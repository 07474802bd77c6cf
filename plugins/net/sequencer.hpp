// Puts numbered packets in order, and tells loss, repeats and restarts apart by the numbers alone.
// docs/network.md states the outcome of each fault.
#pragma once

#include "options.hpp"
#include "transport.hpp"

#include <chrono>
#include <map>

namespace clweave::net {

/// A packet near the expected number goes to its place. Any other is a *stray*, and is held. If the
/// old numbering goes on, the strays are dropped; if they go on instead, the stream follows them.
/// So in a steady stream, one bad number costs only its own packet.
class Sequencer {
  public:
    using Time = std::chrono::steady_clock::time_point;

    explicit Sequencer(Inbox& inbox) : inbox_(inbox), numbering_(inbox.stage) {}

    void add(uint64_t number, Bytes payload, Time now);

    /// Stops waiting for what is overdue at `now`. Time::max() ends all waiting.
    void expire(Time now);

  private:
    struct Held {
        uint64_t number;
        std::vector<std::byte> payload;
        Time arrival;
    };
    enum class Jump { gap, repeat, restart };

    [[nodiscard]] Jump jump_to(uint64_t number) const;
    void place(int64_t index, Bytes payload, Time now);
    void deliver(Bytes payload);
    void advance_to(int64_t index);
    void hold_stray(uint64_t number, Bytes payload, Time now);
    void drop_strays();
    void follow_strays();

    Inbox& inbox_;
    Numbering numbering_;
    int64_t payload_bytes_ = 0; ///< 0 until a first packet has come
    uint64_t origin_ = 0;       ///< the number of the packet with index 0
    int64_t next_ = 0;          ///< the index of the first packet that is not yet delivered
    int64_t end_ = 0;           ///< one past the highest index so far
    int64_t shortfall_ = 0;     ///< the bytes that the last delivered packet lacked
    std::map<int64_t, Held> early_;
    std::vector<Held> strays_;
};

} // namespace clweave::net
