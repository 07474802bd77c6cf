// What the ranks of a job must have alike: the program, the plugins and the inputs.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// The digest of this program's file.
std::string build_identity();

/// The digest of the file of each plugin that gives one of the graph's nodes, by the plugin's name.
std::map<std::string, std::string> plugin_files(const Graph& graph);

/// Equal where two ranks see the very same files behind a source. It reads none of them.
std::string source_stamp(const Node& source);

/// For copies that have other times: the files' sizes, and the digest of up to 32 MiB of the data.
std::string source_sample(const Graph& graph, const Node& source);

} // namespace clweave
