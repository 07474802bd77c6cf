// reduce along a stream. Each block is reduced as any array is, and joined to the blocks before.
#pragma once

#include "combiner.hpp"

#include <clweave/sdk.hpp>

namespace clweave::arrays {

/// `axes` are those to reduce.
Streaming reduction_streaming(const Stage& stage, const Combiner& combiner,
                              const std::vector<size_t>& axes);

/// For a stage that has the state which reduction_streaming declares.
void expand_reduction_block(const Stage& stage, const Combiner& combiner,
                            const std::vector<size_t>& axes, Subgraph& graph);

/// The same two for var and std.
Streaming spread_streaming(const Stage& stage, const std::vector<size_t>& axes);
void expand_spread_block(const Stage& stage, const std::vector<size_t>& axes, Subgraph& graph);

} // namespace clweave::arrays
