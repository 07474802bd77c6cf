// Turning fused groups into commands: their code, buffers and launches.
#pragma once

#include "kernel/plan.hpp"

namespace clweave {

/// One command for each group, in no particular order, with no lifetimes yet.
std::vector<Command> group_commands(const FormedGraph& graph, const Fusion& fusion,
                                    const PlanOptions& options);

} // namespace clweave
