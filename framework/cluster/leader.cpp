#include "cluster/ranks.hpp"

#include "core/system.hpp"
#include "schedule/chunk_plans.hpp"

namespace clweave {
namespace {

// The schedules that one rank has been sent. A rank is sent one when a device there first gets one
// of its tasks, and forgets it after the schedule has died here.
class RemoteRank {
  public:
    struct Sent {
        std::weak_ptr<const Schedule> schedule;
        int64_t id;
    };

    RemoteRank(std::shared_ptr<Mailbox> box, int number) : mailbox(std::move(box)), rank(number) {}

    int64_t id_of(const std::shared_ptr<const Schedule>& schedule) {
        const std::lock_guard lock(mutex_);
        std::erase_if(sent_, [&](const auto& entry) {
            if (entry.second.schedule.expired()) {
                mailbox->send(rank, 0, {{"do", "forget"}, {"id", entry.second.id}});
                return true;
            }
            return false;
        });
        if (!sent_.contains(schedule.get())) {
            const int64_t id = mailbox->new_topic();
            mailbox->send(rank, 0,
                          {{"do", "schedule"}, {"id", id}, {"schedule", wire::encode(*schedule)}});
            sent_[schedule.get()] = {schedule, id};
        }
        return sent_[schedule.get()].id;
    }

    const std::shared_ptr<Mailbox> mailbox;
    const int rank;

  private:
    std::mutex mutex_;
    std::map<const Schedule*, Sent> sent_;
};

class RemoteWorker final : public Worker {
  public:
    RemoteWorker(WorkerInfo described, size_t index, std::shared_ptr<RemoteRank> rank)
        : Worker(std::move(described)), limits_(info.limits), index_(index),
          rank_(std::move(rank)) {
        limits_.name = info.name.c_str();
    }

    Device limits() override { return limits_; }

    Outcome run(const Task& task, size_t lane, const Inputs& inputs,
                const TaskProgress& /*progress*/) override {
        Mailbox& mailbox = *rank_->mailbox;
        const int64_t topic = mailbox.new_topic();
        const int64_t id = rank_->id_of(task.schedule);
        wire::Json order{{"do", "task"},     {"id", id},     {"topic", topic},
                         {"device", index_}, {"lane", lane}, {"task", wire::encode(task)}};
        order["pieces"] = stored_inputs(task, id, inputs.arrays);
        const double sent = now_ms();
        mailbox.send(rank_->rank, 0, std::exchange(order, {}));
        wire::Json reply = mailbox.receive(rank_->rank, topic);
        if (reply.contains("error")) {
            wire::throw_error(reply["error"], rank_->rank);
        }
        programs_built = reply["built"].get<int64_t>();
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

    void rest(const Schedule* /*schedule*/) override {
        rank_->mailbox->send(rank_->rank, 0, {{"do", "rest"}, {"device", index_}});
    }

  private:
    std::shared_ptr<const ScheduleChunks> chunks_of(const Schedule& schedule, int64_t id) {
        const std::lock_guard lock(mutex_);
        if (latest_id_ != id) {
            latest_ = std::make_shared<ScheduleChunks>(schedule, limits_);
            latest_id_ = id;
        }
        return latest_;
    }

    // The rank reads the sources itself, and gets only what is stored in this process.
    wire::Json stored_inputs(const Task& task, int64_t id, const Arrays& arrays) {
        wire::Json pieces = wire::Json::array();
        if (std::ranges::all_of(
                arrays, [](const auto& entry) { return entry.second->source != nullptr; })) {
            return pieces;
        }
        const auto chunk =
            chunks_of(*task.schedule, id)->chunk(task.schedule->phases[task.phase], task.region);
        for (const ChunkNode& node : chunk->nodes) {
            const auto& [array, region, is_needed] = chunk->arrays[node.outputs[0]];
            if (node.kind == ChunkNode::load && is_needed && !arrays.at(array)->source) {
                const StoredArray& stored = *arrays.at(array);
                pieces.push_back(
                    wire::encode({array, region, stored.view(region)}, stored.type().dtype));
            }
        }
        return pieces;
    }

    Device limits_;
    size_t index_; ///< among its rank's workers
    std::shared_ptr<RemoteRank> rank_;
    std::mutex mutex_;
    int64_t latest_id_ = 0;
    std::shared_ptr<const ScheduleChunks> latest_; ///< of the schedule with that id
};

} // namespace

Workers remote_workers(const std::shared_ptr<Mailbox>& mailbox) {
    Workers workers;
    for (int rank = 1; rank < mailbox->size; ++rank) {
        const wire::Json greeting = mailbox->receive(rank, 0);
        if (greeting.contains("error")) {
            wire::throw_error(greeting["error"], rank);
        }
        const auto shared = std::make_shared<RemoteRank>(mailbox, rank);
        for (size_t index = 0; index < greeting["devices"].size(); ++index) {
            workers.push_back(std::make_shared<RemoteWorker>(
                wire::decode_info(greeting["devices"][index]), index, shared));
        }
    }
    return workers;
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
