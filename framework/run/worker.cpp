#include "run/worker.hpp"

#include "core/messages.hpp"
#include "graph/loop.hpp"

namespace clweave {

void WorkerInfo::warn_that_it_is_dropped(const Error& why) const {
    warn(cat(title(), " is dropped, and the others go on: ", why.what()), why.place);
}

std::map<int, Rank*> other_ranks(const Workers& workers) {
    std::map<int, Rank*> ranks;
    for (const auto& worker : workers) {
        if (Rank* rank = worker->other_rank()) {
            ranks[worker->info.rank] = rank;
        }
    }
    return ranks;
}

bool needs_float64(const Graph& graph) {
    Graph live = graph;
    live.prune();
    const auto is_wide = [&](ArrayId array) { return is_double(live.arrays[array].dtype); };
    return std::ranges::any_of(all_nodes(live.nodes), [&](const Node* node) {
        return node->operation != nullptr && !node->is_sink() && !is_source(*node) &&
               (std::ranges::any_of(node->inputs, is_wide) ||
                std::ranges::any_of(node->outputs, is_wide));
    });
}

Workers workers_for(const Graph& graph, Workers workers) {
    const auto drop_unless_all = [&](const auto& is_unfit) {
        if (!std::ranges::all_of(workers, is_unfit)) {
            std::erase_if(workers, is_unfit);
        }
    };
    const auto lacks_float64 = [](const auto& own) { return own->info.limits.has_float64 == 0; };
    if (std::ranges::any_of(workers, lacks_float64) && needs_float64(graph)) {
        drop_unless_all(lacks_float64);
    }
    drop_unless_all([](const auto& own) { return own->info.is_reserve; });
    if (const WorkerInfo& first = workers.at(0)->info; first.is_reserve) {
        warn(cat("the job needs float64, which no GPU here has, so it runs on ", first.title(),
                 "; read or make the data as float32 to use the GPU"));
    }
    return workers;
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
    planning.ranks =
        std::ssize(other_ranks(workers)) + (workers[0]->other_rank() == nullptr ? 1 : 0);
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
            planning.shares_host_memory |= info.shares_host_memory;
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
