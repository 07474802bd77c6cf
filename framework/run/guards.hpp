// Catching kernels that write outside their buffers, or leave a result unwritten.
#pragma once

#include "run/command_queue.hpp"

namespace clweave {

/// A buffer filled with a pattern, and a margin after it filled with another.
Memory acquire_guarded(Lane& lane, int64_t bytes);

/// After a command whose buffers came from acquire_guarded. An unwritten element shows only in a
/// type of which the pattern is no likely value: bool, and those of at least four bytes.
void check_guards(const CommandQueue& queue, const Graph& graph);

} // namespace clweave
