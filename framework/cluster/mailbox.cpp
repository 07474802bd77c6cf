#include "cluster/mailbox.hpp"

namespace clweave {

Mailbox::Mailbox(std::unique_ptr<Transport> transport)
    : rank(transport->rank), size(transport->size), host_rank(transport->host_rank),
      host_size(transport->host_size), transport_(std::move(transport)),
      thread_([this] { carry(); }) {}

// A message is its topic, then CBOR.
void Mailbox::send(int to, int64_t topic, const wire::Json& message) {
    Envelope envelope{to, std::vector<uint8_t>(sizeof topic)};
    std::memcpy(envelope.bytes.data(), &topic, sizeof topic);
    wire::Json::to_cbor(message, envelope.bytes);
    const std::lock_guard lock(mutex_);
    if (!closed_) {
        outgoing_.push_back(std::move(envelope));
        posted_.notify_one();
    }
}

wire::Json Mailbox::receive(int from, int64_t topic) {
    std::unique_lock lock(mutex_);
    Box& box = boxes_[{from, topic}];
    box.arrived.wait(lock, [&] { return closed_ || !box.messages.empty(); });
    if (box.messages.empty()) {
        throw failure("the run has ended");
    }
    const std::vector<uint8_t> bytes = std::move(box.messages.front());
    box.messages.pop_front();
    if (box.messages.empty()) {
        boxes_.erase({from, topic});
    }
    lock.unlock();
    return wire::Json::from_cbor(bytes.begin() + sizeof topic, bytes.end(), false);
}

void Mailbox::carry() {
    using std::chrono::microseconds;
    constexpr microseconds shortest(20);
    constexpr microseconds longest(1000);
    std::unique_lock lock(mutex_);
    for (microseconds nap = shortest; !closed_ || !outgoing_.empty() || transport_->is_sending();) {
        auto outgoing = std::exchange(outgoing_, {});
        lock.unlock();
        for (Envelope& envelope : outgoing) {
            transport_->send(std::move(envelope));
        }
        auto envelope = transport_->poll();
        lock.lock();
        const bool is_busy = envelope || !outgoing.empty() || transport_->is_sending();
        nap = is_busy ? shortest : std::min(nap + nap / 4, longest);
        if (envelope) {
            int64_t topic = 0;
            std::memcpy(&topic, envelope->bytes.data(), sizeof topic);
            Box& box = boxes_[{envelope->rank, topic}];
            box.messages.push_back(std::move(envelope->bytes));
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
    for (auto& entry : boxes_) {
        entry.second.arrived.notify_all();
    }
    lock.unlock();
    thread_.join();
    transport_.reset();
}

} // namespace clweave
