// The one thread of a rank that talks to the others.
#pragma once

#include "cluster/transport.hpp"
#include "cluster/wire.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

namespace clweave {

/// MPI's own waits spin, which would take a core from the work, so this polls and sleeps.
/// Thread-safe.
class Mailbox {
  public:
    explicit Mailbox(std::unique_ptr<Transport> transport);
    Mailbox(const Mailbox&) = delete;
    Mailbox& operator=(const Mailbox&) = delete;
    ~Mailbox() { close(); }

    /// After close(), messages are dropped.
    void send(int to, int64_t topic, const wire::Json& message);

    /// Waits for the next message from a rank on a topic. Fails after close().
    wire::Json receive(int from, int64_t topic);

    /// A topic that no other call here has given; 0 is for messages that answer nothing.
    int64_t new_topic() { return ++last_topic_; }

    /// Sends what is queued, then ends MPI.
    void close();

    const int rank;
    const int size;
    const int host_rank;
    const int host_size;

  private:
    struct Box {
        std::deque<std::vector<uint8_t>> messages;
        std::condition_variable arrived;
    };

    void carry();

    std::unique_ptr<Transport> transport_;
    std::atomic<int64_t> last_topic_ = 0;
    std::mutex mutex_;
    std::condition_variable posted_;
    std::vector<Envelope> outgoing_;
    std::map<std::pair<int, int64_t>, Box> boxes_;
    bool closed_ = false;
    std::thread thread_;
};

} // namespace clweave
