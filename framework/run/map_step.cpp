// The Map step: one phase, from the scope's arrays to its sinks and new arrays.
#include "run/chunk_runner.hpp"

namespace clweave {
namespace {

// A job this small runs on the caller's thread: another thread would cost more than Ctrl-C gains.
constexpr double most_inline_effort = 16 << 20;

// A large result that comes whole waits on its device, and is written while it crosses the bus.
bool is_better_replayed(const PendingSink& sink, const Map& map, const Scope& scope) {
    return map.phase().chunks() == 1 && !scope.planning.shares_host_memory &&
           scope.planning.ranks == 1 &&
           map.schedule->graph.bounded(sink.inputs()[0]).bytes() > 2 * host_piece_bytes;
}

Destinations destinations_of(RunState& run, const Program& program, const Map& map, Scope& scope) {
    std::vector<PendingSink*> sinks;
    auto stored = map.stored;
    for (const NodeId id : map.sinks) {
        const auto sink = scope.sinks.find(id);
        if (sink != scope.sinks.end() && sink->second.takes_any_region() &&
            !is_better_replayed(sink->second, map, scope)) {
            sinks.push_back(&sink->second);
            continue;
        }
        for (const ArrayId input : program.graph.nodes[id].inputs) {
            stored.try_emplace(input);
        }
    }
    Destinations destinations = stored_results(run, map, stored, scope.planning);
    destinations.sinks = std::move(sinks);
    if (!scope.identities.empty()) {
        destinations.keys.emplace(map.phase(), scope.identities);
    }
    return destinations;
}

} // namespace

void run_map(RunState& run, const Program& program, const Map& map, Scope& scope) {
    const Phase& phase = map.phase();
    const Destinations destinations = destinations_of(run, program, map, scope);
    std::map<int64_t, std::vector<SavedPiece>> saved;
    if (destinations.keys) {
        saved = destinations.keys->find(*run.checkpoint, map.schedule->graph);
        run.skip(phase.effort * static_cast<double>(saved.size()), std::ssize(saved));
    }
    {
        ChunkRunner runner(run, scope, map, destinations);
        // A loop keeps its tasks short, and looks for Ctrl-C between them.
        const bool is_short = phase.chunks() == 1 &&
                              (phase.effort <= most_inline_effort || scope.steps || run.was_brief);
        if (!is_short || !saved.empty() || !runner.run_here(0)) {
            int64_t first = 0;
            for (const auto& [chunk, pieces] : saved) {
                refer_to(pieces, phase.targets.arrays, destinations.arrays);
                runner.add(std::exchange(first, chunk + 1), chunk);
            }
            runner.add(first, phase.chunks());
            runner.wait();
        }
    }
    for (const auto& [target, array] : destinations.arrays) {
        scope.arrays[target] = array;
    }
    // Each lane has its own tables, whose memory the next phase will want.
    for (size_t k = 0; k < run.workers.size() && phase.chunks() > 1; ++k) {
        run.workers[k]->rest(map.schedule.get());
    }
}

} // namespace clweave
