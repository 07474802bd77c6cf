#include "graph/loop.hpp"

namespace clweave {
namespace {

const LoadedOperation& repetition() {
    static const LoadedOperation operation{{"repeat"}};
    return operation;
}

ArrayType stack_type(ArrayType entry, const Loop& loop) {
    if (loop.until && !entry.known()) {
        throw invalid("with 'until', the stack of ", entry,
                      " would have two unknown lengths; collect an array of known shape")
            .at("collect");
    }
    if (entry.rank() == CLW_MAX_RANK) {
        throw invalid("the stack of ", entry, " would have 9 axes; the limit is 8").at("collect");
    }
    entry.shape.insert(entry.shape.begin(), loop.times);
    entry.axes.insert(entry.axes.begin(), Axis{});
    try {
        static_cast<void>(entry.count());
    } catch (const Error& error) {
        throw invalid(error.what(), "; lower 'times'").at("collect");
    }
    if (loop.until && loop.times > 0) {
        entry.bound = std::exchange(entry.shape[0], unknown);
    }
    return entry;
}

// Until the first values' lengths are known, an unknown length may be one of those. The loop is
// typed again before it runs.
void check_results(const Graph& graph, const Node& node) {
    const Loop& loop = *node.loop;
    const bool is_final =
        std::ranges::all_of(node.inputs, [&](ArrayId id) { return graph.arrays[id].known(); });
    const auto agree = [&](int64_t a, int64_t b) {
        return a == b || (!is_final && (a == unknown || b == unknown));
    };
    for (size_t k = 0; k < loop.carried.size(); ++k) {
        const ArrayType& first = graph.arrays[loop.carried[k]];
        const ArrayType& next = graph.arrays[loop.next[k]];
        const bool same_shape = std::ranges::equal(first.shape, next.shape, agree);
        if (!same_shape || first.dtype != next.dtype) {
            throw invalid("'", node.input_names[k], "' starts as ", first, " and a step makes it ",
                          next, "; a carried array keeps its shape and dtype, so ",
                          same_shape ? "cast" : "reshape or broadcast", " one of the two")
                .at("next");
        }
    }
    for (const ArrayId id : loop.collected) {
        if (is_final && !graph.arrays[id].known()) {
            throw invalid("cannot stack ", graph.arrays[id],
                          ", whose length may differ from step to step; reduce it first")
                .at("collect");
        }
    }
    if (const ArrayType* test = loop.until ? &graph.arrays[*loop.until] : nullptr;
        test != nullptr && (test->dtype != Dtype::boolean || test->rank() != 0)) {
        throw invalid("'until' takes a scalar bool, not ", *test,
                      test->rank() != 0 ? "; reduce it over all axes first"
                                        : "; compare it, as in {op: map, expr: x < 1e-6}")
            .at("until");
    }
}

} // namespace

std::set<ArrayId> Loop::results() const {
    std::set<ArrayId> arrays(next.begin(), next.end());
    arrays.insert(collected.begin(), collected.end());
    if (until) {
        arrays.insert(*until);
    }
    return arrays;
}

LoopBuilder::LoopBuilder(Graph& graph, Node node)
    : graph_(graph), node_(std::move(node)), first_node_(graph.nodes.size()) {
    for (const ArrayId first : node_.inputs) {
        loop.carried.push_back(graph.new_array(graph.arrays[first]));
    }
    loop.step = graph.new_array({Dtype::int64, {}});
}

Node LoopBuilder::finish() {
    const auto first = graph_.nodes.begin() + static_cast<ptrdiff_t>(first_node_);
    loop.body.assign(std::make_move_iterator(first), std::make_move_iterator(graph_.nodes.end()));
    graph_.nodes.erase(first, graph_.nodes.end());
    if (const auto sink = std::ranges::find_if(loop.body, &Node::is_sink);
        sink != loop.body.end()) {
        throw sink->origin->locate(
            invalid("a sink cannot be inside a loop; 'collect' its input, and put it after"));
    }
    hoist_invariants(loop, graph_.nodes);
    node_.operation = &repetition();
    set_loop(node_, std::move(loop));
    return std::move(node_);
}

void hoist_invariants(Loop& loop, std::vector<Node>& outer) {
    std::set<ArrayId> varying(loop.carried.begin(), loop.carried.end());
    varying.insert(loop.step);
    for (Node& node : std::exchange(loop.body, {})) {
        const bool varies =
            std::ranges::any_of(node.inputs, [&](ArrayId id) { return varying.contains(id); });
        if (varies) {
            varying.insert(node.outputs.begin(), node.outputs.end());
        }
        (varies ? loop.body : outer).push_back(std::move(node));
    }
}

void set_loop(Node& node, Loop loop) {
    std::set<ArrayId> outer = loop.results();
    for (auto inner = loop.body.rbegin(); inner != loop.body.rend(); ++inner) {
        outer.insert(inner->inputs.begin(), inner->inputs.end());
        for (const ArrayId output : inner->outputs) {
            outer.erase(output);
        }
    }
    outer.erase(loop.step);
    for (const ArrayId carried : loop.carried) {
        outer.erase(carried);
    }
    node.inputs.resize(loop.carried.size());
    node.inputs.insert(node.inputs.end(), outer.begin(), outer.end());
    node.input_names.resize(node.inputs.size());
    node.loop = std::make_shared<Loop>(std::move(loop));
}

std::vector<ArrayType> infer_loop(Graph& graph, Node& node) {
    const auto loop = std::make_shared<Loop>(*node.loop);
    std::vector<ArrayType> types;
    for (const ArrayId carried : loop->carried) {
        graph.arrays[carried] = types.emplace_back(graph.arrays[node.inputs[types.size()]]);
    }
    for (Node& inner : loop->body) {
        graph.infer_located(inner);
    }
    node.loop = loop;
    check_results(graph, node);
    for (const ArrayId entry : loop->collected) {
        types.push_back(stack_type(graph.arrays[entry], *loop));
    }
    types.emplace_back(Dtype::int64, Shape());
    return types;
}

void prune_loop(Node& node) {
    Loop loop = *node.loop;
    prune_nodes(loop.body, loop.results());
    set_loop(node, std::move(loop));
}

std::vector<const Node*> all_nodes(const std::vector<Node>& nodes) {
    std::vector<const Node*> all;
    for (const Node& node : nodes) {
        all.push_back(&node);
        if (node.loop) {
            std::ranges::copy(all_nodes(node.loop->body), std::back_inserter(all));
        }
    }
    return all;
}

} // namespace clweave
