// The files that a job replaces, so that none is replaced twice.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// The one name of the file that writing to `path` replaces. Streams and devices have none.
std::optional<std::string> replaced_file(const std::string& path);

/// The same for the `path` of a stage that has CLW_OP_WRITES_PATH.
std::optional<std::string> replaced_file(const Node& node);

/// Refuses a graph in which two stages replace one file.
void check_output_files(const Graph& graph);

} // namespace clweave
