#include "cluster/ranks.hpp"

#include "cluster/agreement.hpp"
#include "cluster/lent_task.hpp"
#include "core/system.hpp"

#include <list>

namespace clweave {
namespace {

// Orders are taken in turn, on one thread, which alone touches the tables of ids. What takes time
// gets a thread of its own.
class Follower {
  public:
    explicit Follower(std::shared_ptr<RankExchange> exchange)
        : exchange_(std::move(exchange)), mailbox_(*exchange_->mailbox) {}

    Message greet(Workers workers, Registry registry) {
        registry_ = std::move(registry);
        std::vector<std::optional<WorkerInfo>> models(workers.size());
        parallel_for(workers.size(), [&](size_t k) {
            try {
                WorkerInfo model = workers[k]->info;
                model.limits = workers[k]->limits();
                models[k] = model;
            } catch (const Error& error) {
                if (workers.size() == 1) {
                    throw;
                }
                workers[k]->info.warn_that_it_is_dropped(error);
            }
        });
        wire::Json devices = wire::Json::array();
        for (size_t k = 0; k < models.size(); ++k) {
            if (const auto& model = models[k]) {
                devices.push_back(wire::encode(*model));
                workers_.push_back(workers[k]);
            }
        }
        exchange_->find_lost = [all = workers_, directory = directory_]() -> std::optional<size_t> {
            const auto lost = std::ranges::find(all, directory->take_lost_device(), &Worker::place);
            return lost != all.end() ? std::optional(lost - all.begin()) : std::nullopt;
        };
        return {.json = {{"devices", devices}, {"build", build_identity()}}};
    }

    void serve() {
        for (wire::Json order; (order = mailbox_.answer(Mailbox::orders).json)["do"] != "quit";) {
            if (order.contains("topic")) {
                start(order["topic"], work_for(order));
            } else {
                obey(order);
            }
        }
    }

    [[nodiscard]] bool is_idle() const {
        return std::ranges::all_of(running_, [](const Running& own) { return own.is_over.load(); });
    }

  private:
    using Work = std::function<Message()>;

    struct Running {
        std::atomic<bool> is_over = false;
        std::jthread thread;
    };

    void obey(const wire::Json& order) {
        const std::string verb = order.at("do");
        if (verb == "schedule") {
            schedules_[order.at("id")] = learn(order);
        } else if (verb == "array" || verb == "holding") {
            const auto array = arrays_[order.at("id")] = place(wire::decode_array(order["array"]));
            if (verb == "holding") {
                exchange_->offer(order["id"], array);
            }
        } else if (verb == "rest") {
            const auto& schedule = schedules_.at(order.at("schedule"))->schedule;
            workers_.at(order.at("device"))->rest(schedule.get());
        } else if (verb == "forget") {
            for (const int64_t id : order.at("ids")) {
                schedules_.erase(id);
                arrays_.erase(id);
                drafts_.erase(id);
            }
        }
    }

    Work work_for(const wire::Json& order) {
        const std::string verb = order.at("do");
        if (verb == "task") {
            return task_for(wire::decode_order(order.at("order")));
        }
        if (verb == "inspect") {
            return [order, lent = schedules_.at(order.at("schedule"))] {
                const Node& node = lent->graph().producer_of(order.at("array"));
                return Message{
                    .json = {{"text", order.at("reads") ? source_sample(lent->graph(), node)
                                                        : source_stamp(node)}}};
            };
        }
        if (verb == "draft") {
            // Rank 0 waits for the answer before it names the draft again.
            return
                [where = wire::decode_place(order.at("place")),
                 slot = drafts_[order.at("id")] = std::make_shared<std::optional<SharedDraft>>()] {
                    if (is_visible(where)) {
                        slot->emplace(where);
                    }
                    return Message{.json = {{"is_open", slot->has_value()}}};
                };
        }
        if (verb == "close") {
            return [slot = drafts_.at(order.at("id"))] {
                slot->value().close();
                return Message();
            };
        }
        return [this] {
            const Outcome fetches{.measured = {.spans = exchange_->take_spans()}};
            return Message{.json = {{"sent", mailbox_.bytes_sent.load()},
                                    {"received", mailbox_.bytes_received.load()},
                                    {"outcome", wire::encode(fetches)}}};
        };
    }

    Work task_for(const wire::Order& order) {
        LentTask task{order, schedules_.at(order.schedule), {directory_}};
        task.inputs.arrays = task.lent->sources;
        for (const auto& [array, id] : order.arrays) {
            task.inputs.arrays[array] = arrays_.at(id);
        }
        for (const auto& [target, id] : order.kept) {
            task.kept[target] = arrays_.at(id);
        }
        for (const auto& [target, id] : order.drafts) {
            task.drafts.insert({target, {drafts_.at(id), &drafts_.at(id)->value()}});
        }
        return [task = std::move(task), worker = workers_.at(order.device)] {
            Message reply = task.run();
            reply.json["built"] = worker->programs_built.load();
            return reply;
        };
    }

    void start(int64_t topic, Work work) {
        running_.remove_if([](const Running& own) { return own.is_over.load(); });
        Running& own = running_.emplace_back();
        own.thread = std::jthread([this, &own, topic, work = std::move(work)]() mutable {
            const double began = now_ms();
            Message reply = exchange_->attempt(work);
            work = nullptr; // Its arrays must be free once rank 0 hears that it is done.
            reply.json["began"] = began;
            reply.json["ended"] = now_ms();
            own.is_over = true;
            mailbox_.send(0, topic, reply.json, reply.payload);
        });
    }

    std::shared_ptr<const LentSchedule> learn(const wire::Json& order) {
        const auto lent = std::make_shared<LentSchedule>();
        lent->replanner = std::make_shared<Replanner>(workers_, directory_);
        try {
            lent->schedule =
                std::make_shared<Schedule>(wire::decode_schedule(order.at("schedule"), registry_));
            const Graph& graph = lent->schedule->graph;
            for (const auto& [name, file] : plugin_files(graph)) {
                if (order.at("plugins").value(name, "") != file) {
                    throw failure("the plugin '", name, "' differs from that of rank 0; ",
                                  "install the same one on every host");
                }
            }
            for (const Node& node : graph.nodes) {
                if (is_source(node)) {
                    lent->sources[node.outputs[0]] = directory_->add_source(graph, node);
                }
            }
        } catch (const Error& error) {
            lent->error = error;
        }
        return lent;
    }

    std::shared_ptr<StoredArray> place(const wire::PlacedArray& placed) {
        auto array = directory_->add(placed.type, placed.layout);
        std::map<std::pair<int, int64_t>, std::shared_ptr<const RemoteArray>> holders;
        for (const auto& [region, rank, id, offset] : placed.boxes) {
            if (rank == mailbox_.rank) {
                array->insert({.region = region, .within = arrays_.at(id), .offset = offset});
                continue;
            }
            auto& holder = holders[{rank, id}];
            holder = holder ? holder : std::make_shared<FetchedArray>(exchange_, rank, id);
            array->insert({.region = region, .remote = holder, .offset = offset});
        }
        return array;
    }

    std::shared_ptr<RankExchange> exchange_;
    Mailbox& mailbox_;
    Workers workers_;
    Registry registry_;
    std::shared_ptr<Directory> directory_ = std::make_shared<Directory>();
    std::map<int64_t, std::shared_ptr<const LentSchedule>> schedules_;
    std::map<int64_t, std::shared_ptr<StoredArray>> arrays_;
    std::map<int64_t, std::shared_ptr<std::optional<SharedDraft>>> drafts_;
    std::list<Running> running_;
};

} // namespace

void follow(const std::shared_ptr<RankExchange>& exchange, const std::function<Workers()>& open,
            const std::vector<std::string>& plugin_folders) {
    Follower follower(exchange);
    const Message greeting = exchange->attempt(
        [&] { return follower.greet(open(), standard_registry(plugin_folders)); });
    exchange->mailbox->send(0, Mailbox::orders, greeting.json);
    follower.serve();
    exchange->mailbox->close();
    // A kernel cannot be stopped, and nobody needs its result.
    if (!follower.is_idle()) {
        std::_Exit(CLW_OK);
    }
}

} // namespace clweave
