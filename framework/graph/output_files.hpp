// The files that a job reads and replaces, so that none is replaced by mistake.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// The one name of the file that writing to `path` replaces. Streams and devices have none.
std::optional<std::string> replaced_file(const std::string& path);

/// The same for the `path` of a stage that has CLW_OP_WRITES_PATH.
std::optional<std::string> replaced_file(const Node& node);

/// The paths that a node's text options hold or match, and those that its plugin says that it
/// reads. An expression such as `x * y` or `*` is no pattern, though it may match a file.
std::vector<std::string> named_paths(const Node& node);

/// Refuses a graph in which two stages replace one file, or a live one writes an input.
void check_output_files(const Graph& graph);

} // namespace clweave
