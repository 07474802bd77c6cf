// The host's side of a compute operation's `prepare`.
#pragma once

#include "kernel/plan.hpp"

namespace clweave {

/// Has the command's root add its kernels, buffers and launches.
/// Returns the element count of its largest scratch buffer.
int64_t prepare_command(const FormedGraph& graph, Command& command, std::optional<NodeId> second,
                        const std::vector<MemoryRun>& runs);

} // namespace clweave
