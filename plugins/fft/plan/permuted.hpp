// Transforms with a permutation of axes fused into their loads or stores.
#pragma once

#include "plan/plan.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {

/// Whether enough transforms fit in one tile to take whole sectors across them.
bool can_follow_memory(const Transform& transform, const Device& device);

/// A plan of one tile that runs along or across its transforms on each side, as the memory does.
/// It is `usual` where that runs the same way, or where no such tile fits.
Plan following_memory(Plan usual, const Builder& builder);

} // namespace fft
