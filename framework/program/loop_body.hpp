// A loop's body as a graph of its own, with the host's nodes that count, stop and collect.
#pragma once

#include "program/program.hpp"

namespace clweave {

struct LoopBody {
    Repeat repeat; ///< without its node and its body
    Graph
        graph; ///< is given the carried and the outer arrays, and wants the next values and entries
};

LoopBody loop_body(const Graph& outer, const Node& node);

/// One of the operations that `loop_body` adds, or null.
const LoadedOperation* loop_operation(std::string_view name);

} // namespace clweave
