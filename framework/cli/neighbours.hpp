// Stages that change no value, for `test-plugin` to fuse an operation with.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

enum class Neighbour {
    point, ///< goes into a kernel's loads and stores
    row    ///< takes points into its own loads and stores, and chains with other rows
};

/// Adds their operations, which are private.
void add_neighbour_operations(Registry& registry);

/// A graph with such a stage on every port of each stage of `operation`. Its results come in the
/// order of those that `graph` wants.
struct Surrounded {
    Graph graph;
    std::vector<ArrayId> results;
};

Surrounded surround(const Graph& graph, const LoadedOperation& operation, Neighbour neighbour);

} // namespace clweave
