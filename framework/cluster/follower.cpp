#include "cluster/ranks.hpp"

#include "core/system.hpp"

#include <list>

namespace clweave {
namespace {

struct KnownSchedule {
    std::shared_ptr<const Schedule> schedule;
    Arrays sources;
    std::optional<Error> error; ///< if the schedule could not be read
};

// The error of `action` in place of its result.
wire::Json answer_of(const std::function<wire::Json()>& action) {
    try {
        return action();
    } catch (const Error& error) {
        return {{"error", wire::encode(error)}};
    } catch (const std::exception& error) {
        return {{"error", wire::encode(failure(error.what()))}};
    }
}

class Follower {
  public:
    explicit Follower(std::shared_ptr<Mailbox> mailbox) : mailbox_(std::move(mailbox)) {}

    wire::Json greet(Workers workers, Registry registry) {
        workers_ = std::move(workers);
        registry_ = std::move(registry);
        std::vector<std::optional<WorkerInfo>> models(workers_.size());
        parallel_for(workers_.size(), [&](size_t k) {
            try {
                WorkerInfo model = workers_[k]->info;
                model.limits = workers_[k]->limits();
                models[k] = model;
            } catch (const Error& error) {
                if (workers_.size() == 1) {
                    throw;
                }
                workers_[k]->info.warn_that_it_is_dropped(error);
            }
        });
        wire::Json devices = wire::Json::array();
        Workers opened;
        for (size_t k = 0; k < models.size(); ++k) {
            if (const auto& model = models[k]) {
                devices.push_back(wire::encode(*model));
                opened.push_back(workers_[k]);
            }
        }
        workers_ = opened;
        return {{"devices", devices}};
    }

    void serve() {
        for (wire::Json order; (order = mailbox_->receive(0, 0))["do"] != "quit";) {
            if (order["do"] == "rest") {
                Worker& worker = *workers_.at(order["device"].get<size_t>());
                directory_->evict(worker.place());
                worker.rest(nullptr);
                continue;
            }
            const auto id = order["id"].get<int64_t>();
            if (order["do"] == "schedule") {
                schedules_[id] = learn(order["schedule"]);
            } else if (order["do"] == "forget") {
                schedules_.erase(id);
            } else {
                start_task(schedules_.at(id), std::move(order));
            }
        }
        const std::lock_guard lock(replying_);
        has_left_ = true;
        mailbox_->send(0, 0, {{"farewell", true}});
    }

    [[nodiscard]] bool is_idle() const {
        return std::ranges::all_of(tasks_, [](const Running& task) { return task.is_over.load(); });
    }

  private:
    struct Running {
        std::atomic<bool> is_over = false;
        std::jthread thread;
    };

    std::shared_ptr<const KnownSchedule> learn(const wire::Json& json) {
        const auto known = std::make_shared<KnownSchedule>();
        try {
            known->schedule = std::make_shared<Schedule>(wire::decode_schedule(json, registry_));
            const Graph& graph = known->schedule->graph;
            for (const Node& node : graph.nodes) {
                if (is_source(node)) {
                    known->sources[node.outputs[0]] = directory_->add_source(graph, node);
                }
            }
        } catch (const Error& error) {
            known->error = error;
        }
        return known;
    }

    wire::Json run(const KnownSchedule& known, wire::Json& order) {
        if (known.error) {
            throw Error(*known.error);
        }
        const double began = now_ms();
        const Graph& graph = known.schedule->graph;
        Inputs inputs{directory_};
        for (wire::Json& entry : order["pieces"]) {
            const ResultPiece piece = wire::decode_piece(entry);
            auto& array = inputs.arrays[piece.array];
            array = array ? array : directory_->add(graph.arrays[piece.array]);
            array->insert({piece.region, piece.data});
        }
        inputs.arrays.insert(known.sources.begin(), known.sources.end());
        Task task = wire::decode_task(order["task"]);
        task.schedule = known.schedule;
        Worker& worker = *workers_.at(order["device"].get<size_t>());
        const Outcome outcome =
            worker.run(task, order["lane"].get<size_t>(), inputs, [](double) {});
        wire::Json reply{{"began", began}, {"built", worker.programs_built.load()}};
        reply["outcome"] = wire::encode(outcome, graph);
        reply["ended"] = now_ms();
        return reply;
    }

    void start_task(const std::shared_ptr<const KnownSchedule>& known, wire::Json order) {
        tasks_.remove_if([](const Running& task) { return task.is_over.load(); });
        Running& task = tasks_.emplace_back();
        task.thread = std::jthread([this, &task, known, order = std::move(order)]() mutable {
            const wire::Json reply = answer_of([&] { return run(*known, order); });
            task.is_over = true;
            const std::lock_guard lock(replying_);
            if (!has_left_) {
                mailbox_->send(0, order["topic"].get<int64_t>(), reply);
            }
        });
    }

    std::shared_ptr<Mailbox> mailbox_;
    Workers workers_;
    Registry registry_;
    std::shared_ptr<Directory> directory_ =
        std::make_shared<Directory>(); ///< for copies of sources
    std::map<int64_t, std::shared_ptr<const KnownSchedule>> schedules_;
    std::mutex replying_;
    bool has_left_ = false;
    std::list<Running> tasks_;
};

} // namespace

void follow(const std::shared_ptr<Mailbox>& mailbox, const std::function<Workers()>& open,
            const std::vector<std::string>& plugin_folders) {
    Follower follower(mailbox);
    mailbox->send(
        0, 0, answer_of([&] { return follower.greet(open(), standard_registry(plugin_folders)); }));
    follower.serve();
    mailbox->close();
    // A kernel cannot be stopped, and nobody needs its result.
    if (!follower.is_idle()) {
        std::_Exit(CLW_OK);
    }
}

} // namespace clweave
