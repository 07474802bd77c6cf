// Turning fused groups into steps: their code, buffers and launches.
#pragma once

#include "kernel/plan.hpp"

namespace clweave {

/// One step for each group, in no particular order, with no lifetimes yet.
std::vector<Step> kernel_steps(const FormedGraph& graph, const Fusion& fusion, bool wide_indices);

} // namespace clweave
