#include "program/program.hpp"

#include "graph/parts.hpp"
#include "program/copies.hpp"
#include "program/loop_body.hpp"
#include "schedule/chunk_plans.hpp"

namespace clweave {
namespace {

// A copy reads an array, writes it and reads it again, and so pays only past this many passes.
constexpr double passes_worth_a_copy = 4;

double bytes_in(const Shape& shape, Dtype dtype) {
    return static_cast<double>(element_count(shape)) * static_cast<double>(size_of(dtype));
}

// Whether the phase's boxes of an array lie in such short runs that reading them all would pass
// over its file many times.
bool reads_poorly(const Phase& phase, const ArrayType& type, const Shape& box,
                  const FileOrder& order) {
    const double read = file_reads(box, type.shape, type.dtype, order).bytes;
    return read > 2 * bytes_in(box, type.dtype) &&
           read * static_cast<double>(phase.chunks()) >
               passes_worth_a_copy * bytes_in(type.shape, type.dtype);
}

// Writing cannot pass over a gap, so each run takes a call.
bool writes_poorly(const Phase& phase, Dtype dtype) {
    const double runs = file_reads(phase.grid.tile, phase.grid.shape, dtype).runs;
    return runs > 1 &&
           runs * call_bytes > 2 * passes_worth_a_copy * bytes_in(phase.grid.tile, dtype);
}

// The shortest box on each axis among the phases that would read the array poorly.
std::optional<Shape> grain_for(const Schedule& schedule, ArrayId array,
                               const FileOrder& order = {}) {
    std::optional<Shape> grain;
    for (const Phase& phase : schedule.phases) {
        const auto box = phase.loads.find(array);
        if (box != phase.loads.end() &&
            reads_poorly(phase, schedule.graph.bounded(array), box->second, order)) {
            grain = grain.value_or(box->second);
            std::ranges::transform(*grain, box->second, grain->begin(),
                                   [](int64_t a, int64_t b) { return std::min(a, b); });
        }
    }
    return grain;
}

// Whether the program is one Map that can take each chunk through many steps of a loop.
bool runs_ahead(const Program& body, const Device& device) {
    const Map* only = nullptr;
    for (const Step& step : body.steps) {
        const auto* map = std::get_if<Map>(&step.action);
        if (map == nullptr ? !std::holds_alternative<Exchange>(step.action) : only != nullptr) {
            return false;
        }
        only = map;
    }
    return only != nullptr &&
           !ScheduleChunks(*only->schedule, device).sample(only->phase()).options.feedback.empty();
}

// Times are in the bytes that the device could work on meanwhile; see clw_piece.work. Every loaded
// byte is taken to come from another device, over a GPU's bus or by a few copies on a CPU.
bool gains_by_sharing(const Program& body, const Device& device) {
    const bool is_gpu = device.kind == CLW_DEVICE_GPU;
    const double per_byte = is_gpu ? 64 : 3;
    const double per_phase = is_gpu ? 0x1p30 : 0x1p22; // The devices wait for one another.
    double alone = 0;
    double shared = 0;
    for (const Map* map : body.maps()) {
        const Phase& phase = map->phase();
        double loaded = 0;
        for (const auto& [array, box] : phase.loads) {
            loaded += bytes_in(box, map->schedule->graph.arrays[array].dtype);
        }
        alone += static_cast<double>(phase.chunks()) * phase.work;
        shared += per_phase + static_cast<double>(ceil_div(phase.chunks(), device.workers)) *
                                  (phase.work + per_byte * loaded);
    }
    return shared < 0.9 * alone;
}

class Lowering {
  public:
    Lowering(const Graph& graph, const Planning& planning) : planning_(planning) {
        const Graph ready = ready_part(graph);
        program.graph = expand_for(ready, planning);
        // Each loop is a barrier: what it needs is scheduled before it, and the rest after.
        Graph rest = program.graph;
        for (;;) {
            const auto loop =
                std::ranges::find_if(rest.nodes, [](const Node& n) { return n.loop != nullptr; });
            if (loop == rest.nodes.end()) {
                break;
            }
            Graph before = part_before(rest, loop - rest.nodes.begin());
            add_schedule(before);
            add_repeat(*loop);
            before.wanted.insert(loop->outputs.begin(), loop->outputs.end());
            rest = rest_after(std::move(rest), before);
        }
        add_schedule(rest);
        const bool all_known = std::ranges::all_of(
            ready.wanted, [&](ArrayId array) { return ready.arrays[array].known(); });
        if (ready.nodes.size() < graph.nodes.size() || !all_known) {
            add(Resolve{rest_after(graph, ready)}, ready.wanted);
        }
        mark_frees(graph.wanted);
    }

    Program program;

  private:
    template <class Action> void add(Action action, std::set<ArrayId> arrays) {
        program.steps.push_back({std::move(action), std::move(arrays)});
    }

    // Until now each step's `frees` lists all the arrays that the step reads or writes.
    void mark_frees(std::set<ArrayId> needed) {
        for (auto step = program.steps.rbegin(); step != program.steps.rend(); ++step) {
            std::erase_if(step->frees, [&](ArrayId array) { return !needed.insert(array).second; });
        }
    }

    // The place in the program's graph of the node that gives an array.
    [[nodiscard]] NodeId producer_of(ArrayId array) const {
        return &program.graph.producer_of(array) - program.graph.nodes.data();
    }

    // The sinks are all in the last schedule, which is the only one that has any.
    [[nodiscard]] std::vector<NodeId> sinks_of(const Graph& graph) const {
        std::vector<NodeId> sinks;
        for (NodeId id = 0; id < program.graph.nodes.size(); ++id) {
            if (program.graph.nodes[id].is_sink()) {
                sinks.push_back(id);
            }
        }
        return std::ranges::any_of(graph.nodes, &Node::is_sink) ? sinks : std::vector<NodeId>();
    }

    void add_schedule(Graph graph) {
        // A given array of unknown length only waits for Resolve, and its bound may be huge.
        std::erase_if(graph.nodes, [&](const Node& node) {
            return node.operation == nullptr && !graph.arrays[node.outputs[0]].known() &&
                   graph.wanted.erase(node.outputs[0]) != 0;
        });
        const auto schedule = std::make_shared<Schedule>(fitted_schedule(graph, planning_));
        std::optional<Chunker> chunker;
        if (!std::ranges::all_of(schedule->phases, &Phase::is_whole_graph)) {
            chunker.emplace(schedule->graph, planning_.models[0], schedule->plan.fusion);
            copy_reshapes_on_the_host(*schedule, chunker->formed(), planning_);
        }
        for (const Node& node : graph.nodes) {
            if (node.operation == nullptr || is_source(node)) {
                add_input(*schedule, node);
            }
        }
        for (size_t number = 0; number < schedule->phases.size(); ++number) {
            Map map{schedule, number};
            if (planning_.models[0].workers > 1) {
                map.loads = loads_by_chunk(*schedule, map.phase(), chunker ? &*chunker : nullptr);
            }
            add_map(std::move(map));
        }
        for (const NodeId sink : sinks_of(graph)) {
            const auto& inputs = program.graph.nodes[sink].inputs;
            add(HostCall{sink}, {inputs.begin(), inputs.end()});
        }
    }

    void add_input(const Schedule& schedule, const Node& node) {
        const ArrayId array = node.outputs[0];
        const bool is_read_once = std::ranges::all_of(schedule.phases, &Phase::is_whole_graph);
        if (is_source(node)) {
            add(HostCall{producer_of(array)}, {array});
        }
        const FileOrder order = is_read_once ? FileOrder() : source_order(schedule.graph, node);
        if (const auto grain = grain_for(schedule, array, order);
            grain || (is_source(node) && !is_read_once)) {
            add(Exchange{array, grain, order}, {array});
        }
    }

    void add_map(Map map) {
        const auto schedule = map.schedule;
        const Graph& graph = schedule->graph;
        const Phase& phase = map.phase();
        std::set arrays(phase.targets.arrays.begin(), phase.targets.arrays.end());
        std::set<ArrayId> needed = graph.wanted;
        const auto can_feed = [&](ArrayId input) {
            return arrays.contains(input) && !writes_poorly(phase, graph.arrays[input].dtype);
        };
        for (const NodeId sink : sinks_of(graph)) {
            const auto& inputs = program.graph.nodes[sink].inputs;
            if (!inputs.empty() && std::ranges::all_of(inputs, can_feed)) {
                map.sinks.push_back(sink);
            } else {
                needed.insert(inputs.begin(), inputs.end());
            }
        }
        for (const ArrayId target : arrays) {
            if (needed.contains(target) || schedule->stages(target)) {
                map.stored[target] = grain_for(*schedule, target).value_or(Shape());
            }
        }
        for (const auto& load : phase.loads) {
            arrays.insert(load.first);
        }
        add(std::move(map), std::move(arrays));
    }

    // Devices that share a step exchange the carried arrays in each one. So a body is shared only
    // if its chunks need nothing of one another, or no one device holds it, or it is still quicker.
    void add_repeat(const Node& node) {
        auto [repeat, body] = loop_body(program.graph, node);
        repeat.node = producer_of(repeat.steps);
        Planning shared = for_one_device(planning_);
        for (const Repeat::Carried& carried : repeat.carried) {
            shared.plan.feedback[carried.inside] = carried.next;
        }
        std::vector attempts{shared};
        if (planning_.models[0].workers > 1) {
            for (Device& model : shared.models) {
                model.workers = planning_.models[0].workers;
            }
            attempts.insert(attempts.begin(), shared);
        }
        for (size_t k = 0; k < attempts.size() && repeat.times > 0 && !repeat.runs_ahead; ++k) {
            repeat.body = try_lowering(body, attempts[k]);
            repeat.runs_ahead = repeat.body && runs_ahead(*repeat.body, planning_.models[0]);
        }
        if (repeat.times > 0 && !repeat.runs_ahead) {
            repeat.body = std::make_shared<Program>(lower(body, for_one_device(planning_)));
        }
        if (repeat.times > 0 && planning_.models[0].workers > 1) {
            const bool fits = std::ranges::all_of(
                repeat.body->maps(), [](const Map* map) { return map->phase().chunks() == 1; });
            shared.plan.feedback.clear();
            if (const auto spread =
                    fits || !repeat.runs_ahead ? try_lowering(body, shared) : nullptr;
                spread && (!fits || gains_by_sharing(*spread, planning_.models[0]))) {
                repeat.body = spread;
                repeat.runs_ahead = false;
            }
        }
        std::set arrays(node.inputs.begin(), node.inputs.end());
        arrays.insert(node.outputs.begin(), node.outputs.end());
        add(std::move(repeat), std::move(arrays));
    }

    // Running ahead takes more memory, so a body may fit only without it.
    static std::shared_ptr<const Program> try_lowering(const Graph& body,
                                                       const Planning& planning) {
        try {
            return std::make_shared<Program>(lower(body, planning));
        } catch (const Error& error) {
            if (error.cause != Error::Cause::memory) {
                throw;
            }
            return nullptr;
        }
    }

    const Planning& planning_;
};

} // namespace

Planning for_one_device(Planning planning) {
    planning.plan.fusion.in_loop = true;
    planning.plan.feedback.clear();
    for (Device& model : planning.models) {
        model.workers = 1;
        model.resumable = 0;
    }
    return planning;
}

Program lower(const Graph& graph, const Planning& planning) {
    if (!has_streams(graph)) {
        return Lowering(graph, planning).program;
    }
    const auto plan =
        std::make_shared<StreamPlan>(plan_streams(find_flow(graph), planning.models[0]));
    return {plan->flow.graph, {{Stream{plan}}}};
}

} // namespace clweave
