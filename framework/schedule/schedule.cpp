#include "schedule/schedule.hpp"

#include "graph/expansion.hpp"
#include "schedule/chunk_plans.hpp"
#include "schedule/phases.hpp"

namespace clweave {
namespace {

bool is_loaded(const Node& node) { return node.operation == nullptr || is_source(node); }

struct Bytes {
    double all = 0;   ///< of every array
    double moved = 0; ///< of the sources, the given arrays and the results
};

Bytes bytes_of(const Graph& graph) {
    const auto results = results_of(graph);
    Bytes bytes;
    for (const Node& node : graph.nodes) {
        for (const ArrayId array : node.outputs) {
            const auto own = static_cast<double>(graph.bounded(array).bytes());
            bytes.all += own;
            bytes.moved += is_loaded(node) || results.contains(array) ? own : 0;
        }
    }
    return bytes;
}

// Most graphs are so far below the cap that they need no plan to tell.
bool fits_whole(const Graph& graph, const Planning& planning, const PlanOptions& options,
                const Bytes& bytes) {
    constexpr double room_for_tables = 64 << 20;
    const Device& device = planning.models[0];
    const double room = planning.cut.room * static_cast<double>(device.memory_bytes);
    if (4 * bytes.all + room_for_tables <
        std::min(room, static_cast<double>(device.max_buffer_bytes))) {
        return true;
    }
    if (bytes.moved > 2 * room) {
        return false;
    }
    const Plan plan = make_plan(graph, device, options);
    return !lack_of_memory(plan, device) && static_cast<double>(plan.peak_bytes) <= room;
}

double staged_bytes(const Schedule& schedule) {
    double bytes = 0;
    for (const Phase& phase : schedule.phases) {
        for (const ArrayId array : phase.targets.arrays) {
            if (schedule.stages(array)) {
                bytes += static_cast<double>(schedule.graph.bounded(array).bytes());
            }
        }
    }
    return bytes;
}

// The sources, given arrays and staged arrays that the targets are computed from, each in full.
std::map<ArrayId, Shape> loads_of(const Graph& graph, const Targets& targets) {
    std::map<ArrayId, Shape> loads;
    std::set<ArrayId> needed(targets.arrays.begin(), targets.arrays.end());
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        for (const ArrayId array : node->outputs) {
            if (needed.contains(array) && (is_loaded(*node) || targets.staged.contains(array))) {
                loads[array] = graph.bounded(array).shape;
            } else if (needed.contains(array)) {
                needed.insert(node->inputs.begin(), node->inputs.end());
            }
        }
    }
    return loads;
}

Schedule whole_schedule(const Graph& graph, const PlanOptions& options, const Bytes& bytes) {
    const auto results = results_of(graph);
    if (results.empty()) {
        return {graph, {}, options};
    }
    Phase phase{{{results.begin(), results.end()}, {}}, {}, true};
    phase.loads = loads_of(graph, phase.targets);
    phase.effort = bytes.all + 1;
    return {graph, {phase}, options};
}

} // namespace

std::set<ArrayId> results_of(const Graph& graph) {
    std::set<ArrayId> results = sink_inputs(graph);
    results.insert(graph.wanted.begin(), graph.wanted.end());
    for (const Node& node : graph.nodes) {
        if (node.operation == nullptr) {
            results.erase(node.outputs[0]);
        }
    }
    return results;
}

int64_t Schedule::chunks() const {
    int64_t count = 0;
    for (const Phase& phase : phases) {
        count += phase.chunks();
    }
    return count;
}

Graph expand_for(Graph graph, const Planning& planning) {
    graph.prune();
    // What suits one model may be expanded further by the next, so go round until none adds to it.
    for (size_t before = SIZE_MAX;
         std::exchange(before, graph.arrays.size()) != graph.arrays.size();) {
        for (const Device& model : planning.models) {
            graph = expand_graph(graph, model);
        }
        if (planning.models.size() == 1) {
            break;
        }
    }
    graph.prune();
    return graph;
}

void fit_schedule(Schedule& schedule, const Chunker& chunker) {
    const Device& device = chunker.formed().device;
    for (Phase& phase : schedule.phases) {
        Chunk sample;
        for (;;) {
            sample = sample_chunk(chunker, phase.targets, phase.grid.tile);
            const auto [graph, options] = chunk_graph(chunker, sample, schedule.plan);
            const Plan plan = make_plan(graph, device, options);
            phase.peak_bytes = plan.peak_bytes;
            const auto lack = lack_of_memory(plan, device);
            if (!lack) {
                break;
            }
            const auto tile = smaller_tile(chunker, phase.targets, phase.grid.tile);
            if (!tile) {
                throw Error(*lack);
            }
            phase.grid.tile = *tile;
        }
        phase.work = sample.work;
        phase.effort = sample.work + sample.moved + 1;
        phase.overlaps = !is_compute_bound(sample);
        phase.loads = loads_of(schedule.graph, phase.targets);
        for (const ChunkNode& node : sample.nodes) {
            const ChunkArray& array = sample.arrays[node.outputs[0]];
            if (node.kind == ChunkNode::load && array.is_needed) {
                phase.loads[array.whole] = array.region.shape;
            }
        }
    }
}

Schedule fitted_schedule(const Graph& expanded, const Planning& planning) {
    const Device& device = planning.models[0];
    const Bytes bytes = bytes_of(expanded);
    PlanOptions plan = planning.plan;
    plan.expanded = true;
    CutOptions cut = planning.cut;
    // Past these sizes, chunks let the reading overlap the kernels. The lower one is for a device
    // whose uncut job would take that much of the host's memory. A loop's body reads no file.
    const bool is_on_host = device.kind == CLW_DEVICE_CPU || planning.shares_host_memory;
    cut.overlap = !plan.fusion.in_loop && bytes.moved > (is_on_host ? 0x1p30 : 0x1p32) * 1.25;
    const bool must_cut = cut.forced > 0 || !fits_whole(expanded, planning, plan, bytes);
    const bool alone = device.workers <= 1 && device.resumable == 0;
    if (!must_cut && alone && !cut.overlap) {
        return whole_schedule(expanded, plan, bytes);
    }
    const Chunker chunker(expanded, device, plan.fusion, cut.rule);
    // Where a real plan needs more than its estimate and cannot shrink, more phases may help.
    for (;; cut.room /= 2) {
        Schedule schedule{expanded, cut_into_phases(chunker, cut), plan};
        const bool gains_nothing = schedule.chunks() == std::ssize(schedule.phases) ||
                                   (alone && staged_bytes(schedule) > bytes.moved / 8);
        if (!must_cut && gains_nothing) {
            return whole_schedule(expanded, plan, bytes);
        }
        try {
            fit_schedule(schedule, chunker);
            return schedule;
        } catch (const Error& error) {
            if (error.cause != Error::Cause::memory || cut.room <= 0.25 * planning.cut.room) {
                throw;
            }
        }
    }
}

} // namespace clweave
