// Dividing a graph into a part that runs first, and the rest.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// The nodes that can run before any unknown length is known. The part wants those of its arrays
/// that the other nodes, or the caller, need.
Graph ready_part(const Graph& graph);

/// The nodes that a node's inputs need. The part wants what `ready_part` would.
Graph part_before(const Graph& graph, NodeId node);

/// What is left of `graph` once `part` has run: the part's wanted arrays are given.
Graph rest_after(Graph graph, const Graph& part);

} // namespace clweave
