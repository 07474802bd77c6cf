#include "schedule/schedule.hpp"

#include "fuse/grouping.hpp"
#include "graph/expansion.hpp"

namespace clweave {
namespace {

std::set<ArrayId> results_of(const Graph& graph) {
    std::set<ArrayId> results = sink_inputs(graph);
    results.insert(graph.wanted.begin(), graph.wanted.end());
    // What is given is on the host already.
    for (const Node& node : graph.nodes) {
        if (node.operation == nullptr) {
            results.erase(node.outputs[0]);
        }
    }
    return results;
}

// Picks the arrays that wait on the host between phases, as late in the graph as it can.
class Stager {
  public:
    Stager(const Chunker& chunker, const CutOptions& options)
        : chunker_(chunker), g_(chunker.formed()), options_(options) {
        // Such a point must see every element, and a chunk computes only those that it needs.
        for (NodeId id = 0; id < g_.forms.size(); ++id) {
            if (can_fail(g_, id)) {
                staged.insert(g_.node(id).outputs[0]);
            }
        }
        for (const ArrayId array : std::set(staged)) {
            solve(array);
        }
        for (const ArrayId array : results_of(g_.graph)) {
            solve(array);
        }
        stage_costly_branches();
    }

    [[nodiscard]] Targets targets(std::vector<ArrayId> arrays) const {
        Targets made{std::move(arrays), staged};
        std::erase_if(made.staged,
                      [&](ArrayId a) { return std::ranges::count(made.arrays, a) != 0; });
        return made;
    }

    [[nodiscard]] Tiling tiling(std::vector<ArrayId> arrays) const {
        return find_tiling(chunker_, targets(std::move(arrays)), options_);
    }

    std::set<ArrayId> staged;

  private:
    [[nodiscard]] bool is_computed(ArrayId array) const {
        return g_.forms[g_.producer[array]].kind > Form::sink && !staged.contains(array);
    }

    static bool is_good(const Tiling& tiling) { return tiling.fits && tiling.is_shared; }

    void solve(ArrayId array) {
        if (!solved_.insert(array).second || is_good(tiling({array}))) {
            return;
        }
        std::vector<ArrayId> inputs;
        for (const ArrayId input : g_.node(g_.producer[array]).inputs) {
            if (is_computed(input)) {
                solve(input);
                inputs.push_back(input);
            }
        }
        const Tiling own = tiling({array});
        if (is_good(own)) {
            return;
        }
        // Where it fits as it is, only an input that has much of the work, and shares it, may wait.
        std::erase_if(inputs, [&](ArrayId input) {
            if (!own.fits) {
                return false;
            }
            const Tiling alone = tiling({input});
            return alone.chunks <= own.chunks ||
                   (options_.forced == 0 && alone.work < 0.4 * own.work);
        });
        std::ranges::stable_sort(inputs, {}, [&](ArrayId input) { return g_.type(input).bytes(); });
        for (const ArrayId input : inputs) {
            staged.insert(input);
            if (is_good(tiling({array}))) {
                return;
            }
            staged.erase(input);
        }
        staged.insert(inputs.begin(), inputs.end());
    }

    // Results of unlike shapes are in separate phases, each of which computes all that it needs.
    void stage_costly_branches() {
        std::map<ArrayId, std::set<Shape>> shapes; // of the results that need each array
        for (const ArrayId array : results_of(g_.graph)) {
            shapes[array].insert(chunker_.shape(array));
        }
        for (NodeId id = g_.forms.size(); id-- > 0;) {
            for (const ArrayId array : g_.node(id).outputs) {
                if (shapes[array].size() > 1 && is_computed(array) &&
                    chunker_.cut(targets({array}), std::nullopt).work >
                        32 * static_cast<double>(g_.type(array).bytes()) &&
                    g_.forms[id].kind == Form::compute) {
                    staged.insert(array);
                    solve(array);
                }
                if (staged.contains(array)) {
                    shapes[array] = {chunker_.shape(array)};
                }
                for (const ArrayId input : g_.node(id).inputs) {
                    shapes[input].insert(shapes[array].begin(), shapes[array].end());
                }
            }
        }
    }

    const Chunker& chunker_;
    const FormedGraph& g_;
    const CutOptions& options_;
    std::set<ArrayId> solved_;
};

// The staged arrays that an array is computed from.
std::set<ArrayId> staged_before(const FormedGraph& graph, const std::set<ArrayId>& staged,
                                ArrayId array) {
    std::set<ArrayId> seen;
    std::vector pending{array};
    while (!pending.empty()) {
        const auto& inputs = graph.node(graph.producer[pending.back()]).inputs;
        pending.pop_back();
        for (const ArrayId input : inputs) {
            if (seen.insert(input).second && !staged.contains(input)) {
                pending.push_back(input);
            }
        }
    }
    std::erase_if(seen, [&](ArrayId input) { return !staged.contains(input); });
    return seen;
}

// Each result joins the first phase after its inputs' that has its shape and cuts as well with it.
std::vector<Phase> phases_of(const Chunker& chunker, const Stager& stager) {
    const FormedGraph& graph = chunker.formed();
    std::set<ArrayId> results = results_of(graph.graph);
    results.insert(stager.staged.begin(), stager.staged.end());
    std::vector<ArrayId> in_order(results.begin(), results.end());
    std::ranges::stable_sort(in_order, {}, [&](ArrayId array) { return graph.producer[array]; });
    std::vector<Phase> phases;
    std::map<ArrayId, size_t> phase_of;
    for (const ArrayId array : in_order) {
        size_t k = 0;
        for (const ArrayId input : staged_before(graph, stager.staged, array)) {
            k = std::max(k, phase_of.at(input) + 1);
        }
        Tiling tiling = stager.tiling({array});
        std::vector together{array};
        for (; k < phases.size(); ++k) {
            if (phases[k].shape != chunker.shape(array) || !graph.graph.arrays[array].known() ||
                !graph.graph.arrays[phases[k].targets.arrays[0]].known()) {
                continue;
            }
            auto arrays = phases[k].targets.arrays;
            arrays.push_back(array);
            if (Tiling joint = stager.tiling(arrays); joint.fits && joint.is_shared) {
                tiling = std::move(joint);
                together = std::move(arrays);
                break;
            }
        }
        phases.resize(std::max(phases.size(), k + 1));
        phases[k] = {stager.targets(together), chunker.shape(array), tiling.tile};
        phase_of[array] = k;
    }
    return phases;
}

struct Traffic {
    double all = 0;   ///< every array's bytes
    double moved = 0; ///< those of the sources and results
};

Traffic traffic_of(const Graph& graph) {
    const auto results = results_of(graph);
    Traffic traffic;
    for (const Node& node : graph.nodes) {
        const bool loaded = node.operation == nullptr || is_source(node);
        for (const ArrayId array : node.outputs) {
            const auto bytes = static_cast<double>(graph.bounded(array).bytes());
            traffic.all += bytes;
            traffic.moved += loaded || results.contains(array) ? bytes : 0;
        }
    }
    return traffic;
}

bool fits_whole(const Graph& graph, const Planning& planning, const Traffic& traffic) {
    constexpr double room_for_tables = 64 << 20;
    const Device& device = planning.models[0];
    if (4 * traffic.all + room_for_tables < static_cast<double>(device.max_buffer_bytes)) {
        return true;
    }
    PlanOptions options = planning.plan;
    options.expanded = true;
    return traffic.moved <= 2 * static_cast<double>(device.memory_bytes) &&
           !lack_of_memory(make_plan(graph, device, options), device);
}

double waiting_bytes(const Schedule& schedule) {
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

Schedule uncut(Graph graph) {
    const auto results = results_of(graph);
    if (results.empty()) {
        return {std::move(graph), {}};
    }
    Phase phase{{{results.begin(), results.end()}, {}}};
    phase.effort = traffic_of(graph).all + 1;
    return {std::move(graph), {phase}};
}

} // namespace

int64_t Phase::chunks() const {
    int64_t count = 1;
    for (size_t axis = 0; axis < shape.size() && shape != tile; ++axis) {
        count *= ceil_div(shape[axis], tile[axis]);
    }
    return count;
}

std::optional<Region> Phase::region(int64_t chunk) const {
    if (shape == tile) {
        return std::nullopt;
    }
    Region box = Region::whole(shape);
    const auto place = [&](size_t axis, int64_t index) {
        box.set(axis, index * tile[axis], std::min((index + 1) * tile[axis], shape[axis]));
    };
    for (size_t axis = shape.size(); axis-- > 0;) {
        if (axis != lead) {
            place(axis, chunk % ceil_div(shape[axis], tile[axis]));
            chunk /= ceil_div(shape[axis], tile[axis]);
        }
    }
    place(lead, chunk);
    return box;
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

Schedule cut_schedule(const Chunker& chunker, const CutOptions& options) {
    return {chunker.formed().graph, phases_of(chunker, Stager(chunker, options)), true};
}

Plan sample_plan(const Chunker& chunker, const Phase& phase, PlanOptions options) {
    options.expanded = true;
    return make_plan(chunker.graph_of(sample_chunk(chunker, phase.targets, phase.tile)),
                     chunker.formed().device, options);
}

void fit_schedule(Schedule& schedule, const Chunker& chunker, const PlanOptions& options) {
    for (Phase& phase : schedule.phases) {
        for (;;) {
            const Plan plan = sample_plan(chunker, phase, options);
            phase.peak_bytes = plan.peak_bytes;
            const auto lack = lack_of_memory(plan, chunker.formed().device);
            if (!lack) {
                break;
            }
            const auto tile = smaller_tile(chunker, phase.targets, phase.tile);
            if (!tile) {
                throw Error(*lack);
            }
            phase.tile = *tile;
        }
        const Chunk sample = sample_chunk(chunker, phase.targets, phase.tile);
        phase.effort = sample.work + sample.moved + 1;
        phase.overlaps = !is_compute_bound(sample);
    }
}

Schedule fitted_schedule(const Graph& expanded, const Planning& planning) {
    const Device& device = planning.models[0];
    const Traffic traffic = traffic_of(expanded);
    CutOptions options = planning.cut;
    // On a CPU, such a job would also take much of the host's memory.
    options.overlap = traffic.moved > (device.kind == CLW_DEVICE_GPU ? 0x1p32 : 0x1p30) * 1.25;
    const bool must_cut = options.forced > 0 || !fits_whole(expanded, planning, traffic);
    const bool alone = device.workers <= 1 && device.resumable == 0;
    if (!must_cut && alone && !options.overlap) {
        return uncut(expanded);
    }
    const Chunker chunker(expanded, device, planning.plan.fusion);
    for (;; options.room /= 2) {
        Schedule schedule = cut_schedule(chunker, options);
        const bool gains_nothing = schedule.chunks() == std::ssize(schedule.phases) ||
                                   (alone && waiting_bytes(schedule) > traffic.moved / 8);
        if (!must_cut && gains_nothing) {
            return uncut(expanded);
        }
        try {
            fit_schedule(schedule, chunker, planning.plan);
            return schedule;
        } catch (const Error& error) {
            if (error.cause != Error::Cause::memory || options.room <= 0.25) {
                throw;
            }
        }
    }
}

} // namespace clweave
