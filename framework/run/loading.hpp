// Planning for a device until every kernel builds and fits.
#pragma once

#include "device/context.hpp"
#include "kernel/plan.hpp"

namespace clweave {

struct LoadedPlan {
    Plan plan;
    std::vector<std::vector<KernelHandle>> kernels; ///< by step, then as in Step::programs
};

std::string build_options(const KernelSource& source, const Device& device);

/// Builds the kernels in parallel. If one needs more than the device gives it, the graph is planned
/// again under lower limits; if a fused one does not build, again with its stages apart.
LoadedPlan load_plan(const Graph& graph, Context& context, PlanOptions options);

} // namespace clweave
