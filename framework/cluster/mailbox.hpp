// The one thread of a rank that talks to the others.
#pragma once

#include "cluster/transport.hpp"
#include "cluster/wire.hpp"
#include "core/host_memory.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

namespace clweave {

struct Message {
    int from = 0;
    wire::Json json;
    Payload payload;
};

/// MPI's own waits spin, which would take a core from the work, so this polls and sleeps.
/// Thread-safe.
class Mailbox {
  public:
    /// The topics of messages that answer nothing. An answer has a topic of its own.
    enum Topic : int64_t { orders, reads, farewells, first_free_topic };

    explicit Mailbox(std::unique_ptr<Transport> transport);
    Mailbox(const Mailbox&) = delete;
    Mailbox& operator=(const Mailbox&) = delete;
    ~Mailbox() { close(); }

    /// After close(), messages are dropped.
    void send(int to, int64_t topic, const wire::Json& message, Payload payload = {});

    /// Waits for the next message on a topic. Gives none after close().
    std::optional<Message> receive(int64_t topic);

    /// Sends a message whose "topic" is a new one, and returns that.
    int64_t ask(int to, int64_t topic, wire::Json message);

    /// Waits for the answer to `ask`. Fails after close().
    Message answer(int64_t topic);

    /// One that no other call here has given.
    int64_t new_number() { return next_number_++; }

    /// Memory for a payload.
    Payload allocate(int64_t bytes) { return {pool_.acquire(bytes), bytes}; }

    /// Sends what is queued, waits until every rank has done so, and ends MPI.
    void close();

    const int rank;
    const int size;
    const int host_rank;
    const int host_size;
    std::atomic<int64_t> bytes_sent = 0;
    std::atomic<int64_t> bytes_received = 0;

  private:
    struct Box {
        std::deque<Envelope> messages;
        std::condition_variable arrived;
    };

    void carry();

    std::unique_ptr<Transport> transport_;
    std::atomic<int64_t> next_number_ = first_free_topic;
    HostPool pool_;
    std::mutex mutex_;
    std::condition_variable posted_;
    std::vector<Envelope> outgoing_;
    std::map<int64_t, Box> boxes_;
    bool closed_ = false;
    std::thread thread_;
};

} // namespace clweave
