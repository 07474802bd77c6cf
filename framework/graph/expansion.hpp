// Replacing stages by the subgraphs that they stand for.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// The nodes that a node stands for, whose arrays join the graph; none if it stands for itself.
/// `depth` counts the expansions that the node came from.
std::vector<Node> expand_once(Graph& graph, const Node& node, const Device& device, int depth);

/// Expands until nothing more expands. Every array of `graph` keeps its id and its type.
Graph expand_graph(const Graph& graph, const Device& device);

} // namespace clweave
