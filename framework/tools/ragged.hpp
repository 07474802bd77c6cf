// Running one stage on a stream that arrives in pieces of uneven length, for `test-plugin`.
#pragma once

#include "run/job.hpp"

namespace clweave {

/// The results of `node`, where its first input, and any other of that shape, is a stream along
/// `axis`. Each piece has one of `pieces` rows, in turn. Nothing if the stage cannot stream so.
std::optional<std::vector<HostArray>> run_ragged(const Graph& graph, const Node& node,
                                                 const std::map<ArrayId, HostArray>& inputs,
                                                 size_t axis, const std::vector<int64_t>& pieces,
                                                 Workers workers);

} // namespace clweave
