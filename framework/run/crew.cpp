// What planning knows of a job's devices.
#include "run/run.hpp"

#include "core/messages.hpp"

namespace clweave {

void DeviceModel::warn_that_it_is_dropped(const Error& why) const {
    warn(cat(title(), " is dropped, and the others go on: ", why.what()), why.place);
}

Planning planning_for(Crew& crew, const RunOptions& options) {
    std::map<std::pair<double, std::string>, Device> kinds; // the strongest first
    for (auto worker = crew.begin(); worker != crew.end();) {
        const DeviceModel& model = (*worker)->model;
        const std::pair kind(-model.strength(), model.identity);
        try {
            if (!kinds.contains(kind)) {
                kinds.emplace(kind, (*worker)->limits());
            }
            ++worker;
        } catch (const Error& error) {
            if (crew.size() == 1) {
                throw;
            }
            model.warn_that_it_is_dropped(error);
            worker = crew.erase(worker);
        }
    }
    Planning planning{{}, options.plan};
    planning.cut.forced = std::max(options.force_chunks, crew.at(0)->model.forced_chunks);
    // A far weaker device takes what chunks it can, and has no say in how they are cut.
    const double strongest = -kinds.begin()->first.first;
    Device least = kinds.begin()->second;
    least.workers = 0;
    for (const auto& worker : crew) {
        if (const DeviceModel& model = worker->model; model.strength() * peer_ratio >= strongest) {
            least.memory_bytes = std::min(least.memory_bytes, model.limits.memory_bytes);
            least.max_buffer_bytes =
                std::min(least.max_buffer_bytes, model.limits.max_buffer_bytes);
            planning.cut.lanes = std::max(planning.cut.lanes, model.lanes);
            ++least.workers;
        }
    }
    for (const auto& kind : kinds) {
        Device& model = planning.models.emplace_back(kind.second);
        model.memory_bytes = least.memory_bytes;
        model.max_buffer_bytes = least.max_buffer_bytes;
        model.workers = least.workers;
        model.resumable = options.checkpoint.empty() ? 0 : 1;
    }
    return planning;
}

Prepared::Prepared(Schedule schedule, const Planning& planning, const Crew& crew,
                   const ExecuteOptions& execute)
    : work(std::make_shared<Work>(Work{std::move(schedule), planning.plan, execute})),
      memory_bytes(planning.models[0].memory_bytes) {
    for (const auto& worker : crew) {
        sessions.push_back(worker->start(work));
    }
}

} // namespace clweave
