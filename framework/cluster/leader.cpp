#include "cluster/ranks.hpp"

#include "cluster/agreement.hpp"
#include "cluster/remote_rank.hpp"
#include "core/system.hpp"

namespace clweave {
namespace {

// A rank has its own clock. Its part of a round trip is put in the middle.
void shift_to_this_clock(std::vector<Span>& spans, const wire::Json& reply, double sent) {
    const double shift =
        (sent + now_ms() - reply.at("began").get<double>() - reply.at("ended").get<double>()) / 2;
    for (Span& span : spans) {
        span.start += shift;
        span.end += shift;
    }
}

// The pieces of one array that one worker has made and keeps.
class Holding final : public FetchedArray {
  public:
    Holding(const RemoteRank& holder, int64_t number, std::shared_ptr<std::atomic<int64_t>> held)
        : FetchedArray(holder.exchange, holder.number, number), held_(std::move(held)) {}
    ~Holding() override { *held_ -= on_device_; }

    void count_on_device(int64_t bytes) {
        on_device_ += bytes;
        *held_ += bytes;
    }

  private:
    std::shared_ptr<std::atomic<int64_t>> held_; ///< by all of the worker's holdings
    std::atomic<int64_t> on_device_ = 0;
};

class RemoteWorker final : public Worker {
  public:
    RemoteWorker(WorkerInfo described, size_t index, std::shared_ptr<RemoteRank> rank)
        : Worker(std::move(described)), limits_(info.limits), index_(index),
          rank_(std::move(rank)) {
        limits_.name = info.name.c_str();
    }

    Device limits() override { return limits_; }
    int64_t held_bytes(const Directory& /*directory*/) override { return *held_; }
    Rank* other_rank() override { return rank_.get(); }

    Outcome run(const Task& task, size_t lane, const Inputs& inputs,
                const TaskProgress& /*progress*/) override {
        wire::Order order{task, rank_->id_of(task.schedule), index_, lane};
        for (const auto& load : task.schedule->phases[task.phase].loads) {
            if (const auto& array = inputs.arrays.at(load.first); array->source) {
                rank_->check_source(task.schedule, load.first, array);
            } else {
                order.arrays[load.first] = rank_->id_of(array);
            }
        }
        std::map<ArrayId, std::shared_ptr<Holding>> holdings;
        for (const auto& [target, array] : task.afar.kept) {
            order.kept[target] = (holdings[target] = holding_for(array))->id;
        }
        for (const auto& [target, draft] : task.afar.drafts) {
            if (draft->ranks.contains(info.rank)) {
                order.drafts.emplace_back(target, rank_->known_id(draft.get()).value());
            } else {
                order.task.afar.returned.insert(target);
            }
        }
        const double sent = now_ms();
        const Message reply = rank_->ask({{"do", "task"}, {"order", wire::encode(order)}});
        programs_built = reply.json.at("built").get<int64_t>();
        Outcome outcome = wire::decode_outcome(reply.json.at("outcome"));
        shift_to_this_clock(outcome.measured.spans, reply.json, sent);
        for (size_t k = 0; k < outcome.pieces.size(); ++k) {
            ResultPiece& piece = outcome.pieces[k];
            const auto [offset, on_device] =
                reply.json.at("places").at(k).get<std::pair<int64_t, int64_t>>();
            if (offset >= 0) {
                piece.data = {reply.payload.data, reply.payload.data.get() + offset};
            }
            if (const auto holding = holdings.find(piece.array); holding != holdings.end()) {
                holding->second->count_on_device(on_device);
                piece.remote = holding->second;
            }
        }
        return outcome;
    }

    void rest(const Schedule* schedule) override {
        if (const auto id = rank_->known_id(schedule)) {
            rank_->tell({{"do", "rest"}, {"schedule", *id}, {"device", index_}});
        }
    }

  private:
    // It lives as long as a piece or a task refers to it.
    std::shared_ptr<Holding> holding_for(const std::shared_ptr<StoredArray>& array) {
        const std::lock_guard lock(mutex_);
        std::erase_if(holdings_, [](const auto& entry) { return entry.second.expired(); });
        auto holding = holdings_[array].lock();
        if (!holding) {
            // The id is known only once the rank has been told, so a token stands for the holding.
            const auto token = std::make_shared<std::optional<Holding>>();
            const int64_t id = rank_->id_of(token, [&](int64_t) -> wire::Json {
                return {{"do", "holding"},
                        {"array", wire::encode({array->type(), array->layout()})}};
            });
            holdings_[array] = holding = {token, &token->emplace(*rank_, id, held_)};
        }
        return holding;
    }

    Device limits_;
    size_t index_; ///< among its rank's workers
    std::shared_ptr<RemoteRank> rank_;
    std::shared_ptr<std::atomic<int64_t>> held_ = std::make_shared<std::atomic<int64_t>>();
    std::mutex mutex_;
    std::map<std::weak_ptr<StoredArray>, std::weak_ptr<Holding>, std::owner_less<>> holdings_;
};

} // namespace

Workers remote_workers(const std::shared_ptr<RankExchange>& exchange) {
    std::map<int, wire::Json> greetings;
    while (std::ssize(greetings) < exchange->mailbox->size - 1) {
        Message greeting = exchange->answer(Mailbox::orders);
        if (greeting.json.at("build") != build_identity()) {
            throw failure("rank ", greeting.from, " runs another build of clweave than rank 0 ",
                          "does; install the same one on every host");
        }
        greetings[greeting.from] = std::move(greeting.json);
    }
    Workers workers;
    std::map<RankExchange::DeviceAt, std::weak_ptr<Worker>> by_place;
    for (const auto& [rank, greeting] : greetings) {
        const auto shared = std::make_shared<RemoteRank>(exchange, rank);
        for (size_t index = 0; index < greeting.at("devices").size(); ++index) {
            by_place[{rank, index}] = workers.emplace_back(std::make_shared<RemoteWorker>(
                wire::decode_info(greeting["devices"][index]), index, shared));
        }
    }
    exchange->on_lost = [by_place](const RankExchange::DeviceAt& device) {
        if (const auto worker = by_place.at(device).lock()) {
            worker->has_lost_pieces = true;
        }
    };
    return workers;
}

void add_traffic(RankExchange& exchange, Measurements& measured) {
    Mailbox& mailbox = *exchange.mailbox;
    measured.ranks = {{0, mailbox.bytes_sent, mailbox.bytes_received}};
    std::ranges::copy(exchange.take_spans(), std::back_inserter(measured.spans));
    for (int rank = 1; rank < mailbox.size; ++rank) {
        const double sent = now_ms();
        const wire::Json reply =
            exchange.answer(mailbox.ask(rank, Mailbox::orders, {{"do", "count"}})).json;
        measured.ranks.push_back({rank, reply.at("sent"), reply.at("received")});
        auto spans = wire::decode_outcome(reply.at("outcome")).measured.spans;
        shift_to_this_clock(spans, reply, sent);
        std::ranges::copy(spans, std::back_inserter(measured.spans));
    }
}

void dismiss(Mailbox& mailbox) {
    for (int rank = 1; rank < mailbox.size; ++rank) {
        mailbox.send(rank, Mailbox::orders, {{"do", "quit"}});
    }
    mailbox.close();
}

} // namespace clweave
