#include "graph/parts.hpp"

namespace clweave {
namespace {

// `belongs` is asked about each node in turn, and is shown the arrays of the part so far.
template <class Belongs> Graph part_of(const Graph& graph, Belongs belongs) {
    Graph part = graph;
    part.nodes.clear();
    part.wanted.clear();
    std::set<ArrayId> computed;
    std::set<ArrayId> needed = graph.wanted;
    for (const Node& node : graph.nodes) {
        if (belongs(node, computed)) {
            part.nodes.push_back(node);
            computed.insert(node.outputs.begin(), node.outputs.end());
        } else {
            needed.insert(node.inputs.begin(), node.inputs.end());
        }
    }
    std::ranges::set_intersection(needed, computed, std::inserter(part.wanted, part.wanted.end()));
    return part;
}

} // namespace

Graph ready_part(const Graph& graph) {
    return part_of(graph, [&](const Node& node, const std::set<ArrayId>& computed) {
        return std::ranges::all_of(node.inputs, [&](ArrayId array) {
            return computed.contains(array) && graph.arrays[array].known();
        });
    });
}

Graph part_before(const Graph& graph, NodeId node) {
    std::set<ArrayId> needed(graph.nodes[node].inputs.begin(), graph.nodes[node].inputs.end());
    const auto is_needed = [&](const Node& earlier, const std::set<ArrayId>& /*computed*/) {
        return std::ranges::any_of(earlier.outputs, [&](ArrayId a) { return needed.contains(a); });
    };
    while (node-- > 0) {
        if (is_needed(graph.nodes[node], {})) {
            needed.insert(graph.nodes[node].inputs.begin(), graph.nodes[node].inputs.end());
        }
    }
    return part_of(graph, is_needed);
}

Graph rest_after(Graph graph, const Graph& part) {
    for (const ArrayId array : part.wanted) {
        graph.give(array, {part.arrays[array], nullptr});
    }
    std::erase_if(graph.nodes, [&](const Node& node) {
        return node.is_sink() && std::ranges::count(part.nodes, node.origin, &Node::origin) != 0;
    });
    graph.prune();
    return graph;
}

} // namespace clweave
