// What tells one job from another, for its checkpoints.
#pragma once

#include "store/directory.hpp"

namespace clweave {

/// The digests of a source's data, up to 32 MiB from all over it, or of all of a given array.
std::string sampled_data(const Graph& graph, const Node& node, const Arrays& given);

/// The path, size and time of each file that one of the node's options names.
std::string named_files(const Node& node);

/// The digest of the file of each plugin that gives a stage and is not clweave's own, by its name.
std::map<std::string, std::string> plugin_identities(const Graph& graph);

/// The same for each plugin that offers a service. Only the stages know which services they use.
std::map<std::string, std::string> service_identities(const Registry& registry);

/// The digest of the stages, their links, their options that are not the default, and the results.
std::string pipeline_identity(const Graph& graph);

/// For each array of an expanded graph, the digest of its type and of all that computes it.
std::map<ArrayId, std::string> array_identities(const Graph& graph);

/// The digest of the size and time of each file that an option names, and of the sources' types,
/// rates, axes and data: all of a small array, and samples of a large one.
std::string input_identity(const Graph& graph, const Arrays& given);

} // namespace clweave
