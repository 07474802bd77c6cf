#include "run/worker.hpp"

#include "core/messages.hpp"

namespace clweave {

void WorkerInfo::warn_that_it_is_dropped(const Error& why) const {
    warn(cat(title(), " is dropped, and the others go on: ", why.what()), why.place);
}

Planning planning_for(Workers& workers, const PlanOptions& options) {
    std::map<std::pair<double, std::string>, Device> kinds; // the strongest first
    for (auto worker = workers.begin(); worker != workers.end();) {
        const WorkerInfo& info = (*worker)->info;
        const std::pair kind(-info.strength(), info.identity);
        try {
            if (!kinds.contains(kind)) {
                kinds.emplace(kind, (*worker)->limits());
            }
            ++worker;
        } catch (const Error& error) {
            if (workers.size() == 1) {
                throw;
            }
            info.warn_that_it_is_dropped(error);
            worker = workers.erase(worker);
        }
    }
    Planning planning{{}, options};
    planning.cut.forced = workers.at(0)->info.forced_chunks;
    // A far weaker device takes what chunks it can, and has no say in how they are cut.
    const double strongest = -kinds.begin()->first.first;
    Device least = kinds.begin()->second;
    least.workers = 0;
    for (const auto& worker : workers) {
        if (const WorkerInfo& info = worker->info; info.strength() * peer_ratio >= strongest) {
            least.memory_bytes = std::min(least.memory_bytes, info.limits.memory_bytes);
            least.max_buffer_bytes = std::min(least.max_buffer_bytes, info.limits.max_buffer_bytes);
            planning.cut.lanes = std::max(planning.cut.lanes, info.lanes);
            ++least.workers;
        }
    }
    for (const auto& kind : kinds) {
        Device& model = planning.models.emplace_back(kind.second);
        model.memory_bytes = least.memory_bytes;
        model.max_buffer_bytes = least.max_buffer_bytes;
        model.workers = least.workers;
    }
    return planning;
}

} // namespace clweave
