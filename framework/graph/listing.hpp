// A pipeline's stages as `check` lists them.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// Each written stage with its results' types. Those of a loop or a definition are indented.
std::string stages_text(const Graph& graph);

/// "float32[4], bool[]"
std::string types_text(const Graph& graph, const std::vector<ArrayId>& arrays);

} // namespace clweave
