// The host's side of a compute operation's `prepare`.
#pragma once

#include "kernel/plan.hpp"

namespace clweave {

/// Has the step's root add its kernels, buffers and launches.
/// Returns the element count of its largest scratch buffer.
int64_t prepare_step(const FormedGraph& graph, Step& step);

} // namespace clweave
