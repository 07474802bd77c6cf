// A plugin's operation without CLW_OP_FLOAT16 is given float32 in place of float16. The plugin sees
// that type from the start, and expansion puts the conversion before its node.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// The host's own point that turns float16 into float32.
const LoadedOperation& float16_widening();

/// The type of one of the node's inputs, as its plugin sees it.
ArrayType seen_type(const Node& node, const ArrayType& input);

/// The conversions that the node needs, and then the node reading those. Empty if it needs none.
std::vector<Node> with_float32_inputs(Graph& graph, const Node& node);

} // namespace clweave
