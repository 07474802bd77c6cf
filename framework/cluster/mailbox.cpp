#include "cluster/mailbox.hpp"

namespace clweave {
namespace {

// A head is its topic, then CBOR.
Envelope envelope_of(int to, int64_t topic, const wire::Json& message, Payload payload = {}) {
    Envelope envelope{to, std::vector<uint8_t>(sizeof topic), std::move(payload)};
    std::memcpy(envelope.head.data(), &topic, sizeof topic);
    wire::Json::to_cbor(message, envelope.head);
    return envelope;
}

int64_t bytes_of(const Envelope& envelope) {
    return std::ssize(envelope.head) + envelope.payload.bytes;
}

} // namespace

Mailbox::Mailbox(std::unique_ptr<Transport> transport)
    : rank(transport->rank), size(transport->size), host_rank(transport->host_rank),
      host_size(transport->host_size), transport_(std::move(transport)),
      thread_([this] { carry(); }) {}

void Mailbox::send(int to, int64_t topic, const wire::Json& message, Payload payload) {
    Envelope envelope = envelope_of(to, topic, message, std::move(payload));
    const std::lock_guard lock(mutex_);
    if (!closed_) {
        bytes_sent += bytes_of(envelope);
        outgoing_.push_back(std::move(envelope));
        posted_.notify_one();
    }
}

std::optional<Message> Mailbox::receive(int64_t topic) {
    std::unique_lock lock(mutex_);
    Box& box = boxes_[topic];
    box.arrived.wait(lock, [&] { return closed_ || !box.messages.empty(); });
    if (closed_) {
        return std::nullopt;
    }
    Envelope envelope = std::move(box.messages.front());
    box.messages.pop_front();
    if (topic >= first_free_topic) {
        boxes_.erase(topic);
    }
    lock.unlock();
    return Message{envelope.rank,
                   wire::Json::from_cbor(envelope.head.begin() + sizeof topic, envelope.head.end()),
                   std::move(envelope.payload)};
}

int64_t Mailbox::ask(int to, int64_t topic, wire::Json message) {
    const int64_t own = new_number();
    message["topic"] = own;
    send(to, topic, message);
    return own;
}

Message Mailbox::answer(int64_t topic) {
    auto message = receive(topic);
    if (!message) {
        throw failure("the run has ended");
    }
    return std::move(*message);
}

// A send ends only once it is received, so every rank receives until all the others have said
// farewell.
void Mailbox::carry() {
    using std::chrono::microseconds;
    constexpr microseconds shortest(20);
    constexpr microseconds longest(1000);
    std::unique_lock lock(mutex_);
    const Box& farewell = boxes_[farewells];
    for (microseconds nap = shortest; !closed_ || !outgoing_.empty() || transport_->is_busy() ||
                                      std::ssize(farewell.messages) < size - 1;) {
        auto outgoing = std::exchange(outgoing_, {});
        lock.unlock();
        for (Envelope& envelope : outgoing) {
            transport_->send(std::move(envelope));
        }
        auto envelope = transport_->poll([this](int64_t bytes) { return allocate(bytes); });
        lock.lock();
        const bool is_busy = envelope || !outgoing.empty() || transport_->is_busy();
        nap = is_busy ? shortest : std::min(nap + nap / 4, longest);
        if (envelope) {
            int64_t topic = 0;
            std::memcpy(&topic, envelope->head.data(), sizeof topic);
            bytes_received += bytes_of(*envelope);
            Box& box = boxes_[topic];
            box.messages.push_back(std::move(*envelope));
            box.arrived.notify_one();
        } else if (outgoing_.empty()) {
            posted_.wait_for(lock, nap);
        }
    }
}

void Mailbox::close() {
    std::unique_lock lock(mutex_);
    if (std::exchange(closed_, true)) {
        return;
    }
    for (int other = 0; other < size; ++other) {
        if (other != rank) {
            outgoing_.push_back(envelope_of(other, farewells, {}));
        }
    }
    for (auto& entry : boxes_) {
        entry.second.arrived.notify_all();
    }
    lock.unlock();
    thread_.join();
    transport_.reset();
}

} // namespace clweave
