// The checks of `test-plugin` for a source, which writes the host's memory.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// Fails where a source of known shape writes outside a region, leaves part of one unwritten, or
/// gives other values in parts than whole.
void check_source(const Graph& graph, const Node& node);

} // namespace clweave
