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

KernelHandle build_kernel(const KernelSource& source, const std::string& options, Context& context);

/// Has the stages of a fused command run apart in later plans, with a warning that says `why`.
void concede_apart(const Plan& plan, const Command& command, const Error& why,
                   Concessions& concessions);

/// Builds the kernels in parallel. Throws a KernelRefusal if one needs more than the device gives
/// it, or if a fused one does not build.
LoadedPlan load_plan(ChunkGraph chunk, Context& context, Concessions concessions);

} // namespace clweave
