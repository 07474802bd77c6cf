// cumsum along a stream; see stream_sums.cl.
#pragma once

#include <clweave/sdk.hpp>

namespace clweave::arrays {

Streaming cumsum_streaming(const Stage& stage);

/// For a stage that has the state which cumsum_streaming declares.
void expand_cumsum_block(const Stage& stage, Subgraph& graph);

void add_stream_sums(Plugin& plugin);

} // namespace clweave::arrays
