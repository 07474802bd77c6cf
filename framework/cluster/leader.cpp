#include "cluster/ranks.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

Error on_rank(int rank, const Error& error) {
    return Error(error.status, cat(error.what(), " (on rank ", rank, ')'))
        .at(error.place)
        .caused_by(error.cause);
}

// One Work on one rank, which is told of it when a device there first gets a task.
class RemoteWork {
  public:
    RemoteWork(std::shared_ptr<Mailbox> mailbox, int rank, std::shared_ptr<const Work> work)
        : mailbox_(std::move(mailbox)), rank_(rank), work_(std::move(work)),
          id_(mailbox_->new_topic()) {}
    RemoteWork(const RemoteWork&) = delete;
    RemoteWork& operator=(const RemoteWork&) = delete;
    ~RemoteWork() { mailbox_->send(rank_, 0, {{"do", "forget"}, {"id", id_}}); }

    [[nodiscard]] const Work& work() const { return *work_; }

    wire::Json call(wire::Json task) {
        std::call_once(told_, [&] {
            mailbox_->send(rank_, 0, {{"do", "work"}, {"id", id_}, {"work", wire::encode(*work_)}});
        });
        const int64_t topic = mailbox_->new_topic();
        task.update({{"do", "task"}, {"id", id_}, {"topic", topic}});
        mailbox_->send(rank_, 0, task);
        task.clear();
        wire::Json reply = mailbox_->receive(rank_, topic);
        if (reply.contains("error")) {
            throw on_rank(rank_, wire::decode_error(reply["error"]));
        }
        return reply;
    }

  private:
    std::shared_ptr<Mailbox> mailbox_;
    int rank_;
    std::shared_ptr<const Work> work_;
    int64_t id_;
    std::once_flag told_;
};

class RemoteSession final : public Session {
  public:
    RemoteSession(std::shared_ptr<Worker> worker, size_t place, std::shared_ptr<RemoteWork> remote)
        : worker_(std::move(worker)), limits_(worker_->limits()), place_(place),
          remote_(std::move(remote)) {}

    Outcome run(const Task& task, size_t lane, const Inputs& inputs,
                const std::function<void(double)>& /*progress*/) override {
        wire::Json request{
            {"device", place_}, {"lane", lane}, {"phase", task.phase}, {"chunk", task.chunk}};
        request["pieces"] = stored_inputs(task, inputs.stores);
        const double sent = now_ms();
        wire::Json reply = remote_->call(std::move(request));
        worker_->programs_built = reply["built"].get<int64_t>();
        Outcome outcome = wire::decode_outcome(reply["outcome"]);
        // The rank has its own clock. Its part of the round trip is put in the middle.
        const double shift =
            (sent + now_ms() - reply["began"].get<double>() - reply["ended"].get<double>()) / 2;
        for (Span& span : outcome.measured.spans) {
            span.start += shift;
            span.end += shift;
        }
        return outcome;
    }

    void rest(size_t /*lane*/) override {}

  private:
    std::vector<ChunkArray> loads_of(const Task& task) {
        const Schedule& schedule = remote_->work().schedule;
        std::vector<ChunkArray> loads;
        if (!schedule.is_cut) {
            for (const Node& node : schedule.graph.nodes) {
                for (const ArrayId array : node.outputs) {
                    loads.push_back({array, Region::whole(schedule.graph.bounded(array).shape)});
                }
            }
            return loads;
        }
        const Phase& phase = schedule.phases[task.phase];
        const Chunk chunk = chunker().cut(phase.targets, phase.region(task.chunk));
        for (const ChunkNode& node : chunk.nodes) {
            if (node.kind == ChunkNode::load) {
                loads.push_back(chunk.arrays[node.outputs[0]]);
            }
        }
        return loads;
    }

    const Chunker& chunker() {
        std::call_once(planned_, [&] {
            const Work& work = remote_->work();
            chunker_ = std::make_unique<Chunker>(work.schedule.graph, limits_, work.plan.fusion);
        });
        return *chunker_;
    }

    // The rank reads the sources itself, and gets only what waits on this host.
    wire::Json stored_inputs(const Task& task, const Stores& stores) {
        wire::Json pieces = wire::Json::array();
        if (stores.empty()) {
            return pieces;
        }
        for (const auto& [array, region, is_needed] : loads_of(task)) {
            if (is_needed && stores.contains(array)) {
                pieces.push_back(wire::encode({array, region, stores.at(array)->view(region)},
                                              remote_->work().schedule.graph.arrays[array].dtype));
            }
        }
        return pieces;
    }

    std::shared_ptr<Worker> worker_;
    Device limits_;
    size_t place_;
    std::shared_ptr<RemoteWork> remote_;
    std::once_flag planned_;
    std::unique_ptr<Chunker> chunker_;
};

// What the devices of one rank share.
struct RemoteRank {
    std::shared_ptr<Mailbox> mailbox;
    std::mutex mutex;
    std::weak_ptr<RemoteWork> latest;
};

class RemoteWorker final : public Worker, public std::enable_shared_from_this<RemoteWorker> {
  public:
    RemoteWorker(DeviceModel described, size_t place, std::shared_ptr<RemoteRank> rank)
        : Worker(std::move(described)), place_(place), rank_(std::move(rank)) {}

    Device limits() override {
        Device device = model.limits;
        device.name = model.name.c_str();
        return device;
    }

    std::shared_ptr<Session> start(std::shared_ptr<const Work> work) override {
        const std::lock_guard lock(rank_->mutex);
        auto remote = rank_->latest.lock();
        if (!remote || &remote->work() != work.get()) {
            rank_->latest = remote =
                std::make_shared<RemoteWork>(rank_->mailbox, model.rank, std::move(work));
        }
        return std::make_shared<RemoteSession>(shared_from_this(), place_, remote);
    }

  private:
    size_t place_; ///< in its rank's crew
    std::shared_ptr<RemoteRank> rank_;
};

} // namespace

Crew remote_crew(const std::shared_ptr<Mailbox>& mailbox) {
    Crew crew;
    for (int rank = 1; rank < mailbox->size; ++rank) {
        const wire::Json greeting = mailbox->receive(rank, 0);
        if (greeting.contains("error")) {
            throw on_rank(rank, wire::decode_error(greeting["error"]));
        }
        const auto shared = std::make_shared<RemoteRank>();
        shared->mailbox = mailbox;
        for (size_t place = 0; place < greeting["devices"].size(); ++place) {
            crew.push_back(std::make_shared<RemoteWorker>(
                wire::decode_model(greeting["devices"][place]), place, shared));
        }
    }
    return crew;
}

void dismiss(Mailbox& mailbox) {
    for (int rank = 1; rank < mailbox.size; ++rank) {
        mailbox.send(rank, 0, {{"do", "quit"}});
    }
    // A rank that is still sending could not end, if this one stopped receiving.
    for (int rank = 1; rank < mailbox.size; ++rank) {
        while (!mailbox.receive(rank, 0).contains("farewell")) {
        }
    }
    mailbox.close();
}

} // namespace clweave
