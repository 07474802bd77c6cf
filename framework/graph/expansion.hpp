// Replacing stages by the subgraphs that they stand for.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// Expands until nothing more expands. Every array of `graph` keeps its id and its type.
Graph expand_graph(const Graph& graph, const Device& device);

} // namespace clweave
