#include "cluster/exchange.hpp"

#include "core/system.hpp"

namespace clweave {

RankExchange::RankExchange(std::shared_ptr<Mailbox> box, bool traces)
    : mailbox(std::move(box)), traces_(traces) {
    const auto serve = [this] {
        while (const auto asked = mailbox->receive(Mailbox::reads)) {
            const Message reply = attempt([&] { return Message{.payload = read(asked->json)}; });
            mailbox->send(asked->from, asked->json.at("topic"), reply.json, reply.payload);
        }
    };
    for (int64_t k = 0; k < std::clamp<int64_t>(usable_cores(), 2, 16); ++k) {
        servers_.emplace_back(serve);
    }
}

RankExchange::~RankExchange() { mailbox->close(); }

void RankExchange::offer(int64_t id, const std::shared_ptr<const StoredArray>& array) {
    const std::lock_guard lock(mutex_);
    std::erase_if(offered_, [](const auto& entry) { return entry.second.expired(); });
    offered_[id] = array;
}

Payload RankExchange::read(const wire::Json& request) {
    std::unique_lock lock(mutex_);
    const auto array = offered_[request.at("id").get<int64_t>()].lock();
    lock.unlock();
    if (!array) {
        throw failure("a piece was asked for after its array was dropped");
    }
    const auto boxes = wire::decode_regions(request.at("boxes"));
    const int64_t size = size_of(array->type().dtype);
    int64_t bytes = 0;
    for (const Region& box : boxes) {
        bytes += box.count() * size;
    }
    Payload payload = mailbox->allocate(bytes);
    std::byte* next = payload.data.get();
    for (const Region& box : boxes) {
        array->read(box, std::exchange(next, next + box.count() * size));
    }
    return payload;
}

RemoteArray::Answer RankExchange::request(int rank, int64_t id, const std::vector<Region>& boxes) {
    const double start = now_ms();
    const int64_t topic =
        mailbox->ask(rank, Mailbox::reads, {{"id", id}, {"boxes", wire::encode(boxes)}});
    return [this, rank, topic, start] {
        const Payload payload = answer(topic).payload;
        if (traces_) {
            const std::lock_guard lock(mutex_);
            spans_.push_back({cat("fetch ", byte_text(payload.bytes), " from rank ", rank), "",
                              start, now_ms()});
        }
        return payload.data;
    };
}

// Every error names all the lost devices, since rank 0 acts on whichever error comes first.
Message RankExchange::attempt(const std::function<Message()>& action) {
    Message reply;
    try {
        return action();
    } catch (const Error& error) {
        reply.json["error"] = wire::encode(error);
    } catch (const std::exception& error) {
        reply.json["error"] = wire::encode(failure(error.what()));
    }
    const std::lock_guard lock(mutex_);
    if (const auto device = find_lost ? find_lost() : std::nullopt) {
        lost_.emplace(mailbox->rank, *device);
    }
    reply.json["lost"] = lost_;
    return reply;
}

Message RankExchange::answer(int64_t topic) {
    Message reply = mailbox->answer(topic);
    if (reply.json.contains("error")) {
        const std::lock_guard lock(mutex_);
        lost_.merge(reply.json.at("lost").get<std::set<DeviceAt>>());
        if (on_lost) {
            std::ranges::for_each(lost_, on_lost);
        }
        wire::throw_error(reply.json["error"], reply.from);
    }
    return reply;
}

// Fetches that overlap go to separate lanes of the trace.
std::vector<Span> RankExchange::take_spans() {
    const std::lock_guard lock(mutex_);
    std::ranges::sort(spans_, {}, &Span::start);
    std::vector<double> ends;
    for (Span& span : spans_) {
        const size_t lane =
            std::ranges::find_if(ends, [&](double end) { return end <= span.start; }) -
            ends.begin();
        ends.resize(std::max(ends.size(), lane + 1));
        ends[lane] = span.end;
        span.lane = cat("rank ", mailbox->rank, ": exchange ", lane);
    }
    return std::exchange(spans_, {});
}

} // namespace clweave
