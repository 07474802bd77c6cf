#include "tools/ragged.hpp"

#include "run/stream/stream_run.hpp"

namespace clweave {
namespace {

std::optional<Flow> flow_along(const Graph& whole, const Node& node, size_t axis) {
    Graph graph{whole.registry, {}, whole.arrays};
    std::set<ArrayId> fed;
    for (const ArrayId input : std::set(node.inputs.begin(), node.inputs.end())) {
        graph.nodes.push_back(Node::giving(input, node.origin));
        if (whole.arrays[input].shape == whole.arrays[node.inputs[0]].shape) {
            graph.arrays[input].shape[axis] = unknown;
            fed.insert(input);
        }
    }
    graph.wanted.insert(node.outputs.begin(), node.outputs.end());
    try {
        graph.add(node);
    } catch (const Error&) {
        return std::nullopt;
    }
    Flow flow = find_flow(std::move(graph), fed);
    return flow.waiting.empty() ? std::optional(std::move(flow)) : std::nullopt;
}

} // namespace

std::optional<std::vector<HostArray>> run_ragged(const Graph& graph, const Node& node,
                                                 const std::map<ArrayId, HostArray>& inputs,
                                                 size_t axis, const std::vector<int64_t>& pieces,
                                                 Workers workers) {
    auto flow = flow_along(graph, node, axis);
    if (!flow) {
        return std::nullopt;
    }
    RunOptions options;
    options.execute.guard_buffers = true;
    const Planning planning = planning_for(workers, options.plan);
    StreamPlan plan = plan_streams(std::move(*flow), planning.models[0]);
    // An example is short, and must still make many blocks.
    plan.is_eager = true;
    for (Segment& segment : plan.segments) {
        segment.block = std::min(segment.block, 16 * segment.grain);
        segment.least_block = std::min(segment.least_block, segment.block);
    }

    RunState run(workers, options);
    Arrays given;
    for (const auto& [id, array] : inputs) {
        given[id] = run.directory->add(array);
    }
    Scope scope{planning, given};
    StreamRun stages(run, plan, scope);
    const int64_t length = graph.arrays[node.inputs[0]].shape[axis];
    Rows rows;
    for (size_t k = 0; k == 0 || rows.end < length; ++k) {
        rows = {rows.end, std::min(rows.end + pieces[k % pieces.size()], length)};
        for (const ArrayId stream : plan.flow.inputs) {
            stages.input(stream).append(*given.at(stream), rows);
            stages.input(stream).has_ended = rows.end == length;
        }
        stages.advance(true);
    }
    run_rest(run, stages.finish(), scope);
    std::vector<HostArray> results;
    for (const ArrayId output : node.outputs) {
        const StoredArray& array = *scope.arrays.at(output);
        results.push_back({array.type(), array.view(Region::whole(array.type().shape))});
    }
    return results;
}

} // namespace clweave
