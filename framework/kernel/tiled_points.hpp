// A GPU's kernel for a group of points that permutes axes.
#pragma once

#include "kernel/fused_group.hpp"

namespace clweave {

/// None where `points_kernel`, which walks the result in order, reads long runs of memory anyway.
std::optional<GeneratedKernel> tiled_points_kernel(const FusedGroup& group, const Device& device);

} // namespace clweave
