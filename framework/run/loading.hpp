// Planning a chunk for a device, and building its kernels.
#pragma once

#include "run/task.hpp"
#include "schedule/chunk_plans.hpp"

namespace clweave {

struct LoadedPlan {
    Plan plan;
    std::vector<std::vector<KernelHandle>> kernels; ///< by command, then as in Command::programs
};

std::string build_options(const KernelSource& source, const Device& device);

/// Builds the kernels in parallel. Throws a KernelRefusal if one needs more than the device gives
/// it, or if a fused one does not build.
LoadedPlan load_plan(ChunkGraph chunk, Context& context, Concessions concessions);

} // namespace clweave
