#include "cluster/ranks.hpp"

#include "core/system.hpp"

#include <list>

namespace clweave {
namespace {

struct KnownWork {
    std::shared_ptr<const Work> work;
    std::vector<std::shared_ptr<Session>> sessions;
    std::shared_ptr<Sources> sources;
    std::optional<Error> error; ///< if the work could not be read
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

    wire::Json greet(Crew crew, Registry registry) {
        crew_ = std::move(crew);
        registry_ = std::move(registry);
        std::vector<std::optional<DeviceModel>> models(crew_.size());
        parallel_for(crew_.size(), [&](size_t k) {
            try {
                DeviceModel model = crew_[k]->model;
                model.limits = crew_[k]->limits();
                models[k] = model;
            } catch (const Error& error) {
                if (crew_.size() == 1) {
                    throw;
                }
                crew_[k]->model.warn_that_it_is_dropped(error);
            }
        });
        wire::Json devices = wire::Json::array();
        Crew opened;
        for (size_t k = 0; k < models.size(); ++k) {
            if (const auto& model = models[k]) {
                devices.push_back(wire::encode(*model));
                opened.push_back(crew_[k]);
            }
        }
        crew_ = opened;
        return {{"devices", devices}};
    }

    void serve() {
        for (wire::Json order; (order = mailbox_->receive(0, 0))["do"] != "quit";) {
            const auto id = order["id"].get<int64_t>();
            if (order["do"] == "work") {
                works_[id] = learn(order["work"]);
            } else if (order["do"] == "forget") {
                works_.erase(id);
            } else {
                start_task(works_.at(id), std::move(order));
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

    std::shared_ptr<const KnownWork> learn(const wire::Json& json) {
        const auto known = std::make_shared<KnownWork>();
        try {
            known->work = std::make_shared<Work>(wire::decode_work(json, registry_));
            known->sources = std::make_shared<Sources>(known->work->schedule.graph);
            for (const auto& worker : crew_) {
                known->sessions.push_back(worker->start(known->work));
            }
        } catch (const Error& error) {
            known->error = error;
        }
        return known;
    }

    wire::Json run(const KnownWork& known, wire::Json& order) {
        if (known.error) {
            throw Error(*known.error);
        }
        const double began = now_ms();
        const Graph& graph = known.work->schedule.graph;
        Inputs inputs{known.sources};
        for (wire::Json& entry : order["pieces"]) {
            const ResultPiece piece = wire::decode_piece(entry);
            auto& store = inputs.stores[piece.array];
            store = store ? store : std::make_shared<PieceStore>(graph.arrays[piece.array].dtype);
            store->share(piece.region, piece.data);
        }
        const auto place = order["device"].get<size_t>();
        const Task task{order["phase"].get<size_t>(), order["chunk"].get<int64_t>()};
        const Outcome outcome =
            known.sessions.at(place)->run(task, order["lane"].get<size_t>(), inputs, [](double) {});
        wire::Json reply{{"began", began}, {"built", crew_[place]->programs_built.load()}};
        reply["outcome"] = wire::encode(outcome, graph);
        reply["ended"] = now_ms();
        return reply;
    }

    void start_task(const std::shared_ptr<const KnownWork>& known, wire::Json order) {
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
    Crew crew_;
    Registry registry_;
    std::map<int64_t, std::shared_ptr<const KnownWork>> works_;
    std::mutex replying_;
    bool has_left_ = false;
    std::list<Running> tasks_;
};

} // namespace

void follow(const std::shared_ptr<Mailbox>& mailbox, const std::function<Crew()>& open,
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
