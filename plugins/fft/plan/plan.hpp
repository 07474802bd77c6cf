// How a transform is divided into passes over memory. No code is generated here.
#pragma once

#include "plan/tile.hpp"

namespace fft {

/// Two passes in one launch; see kernels/fft/two_passes.cl.
struct Ring {
    int64_t block_slabs = 0;
    int64_t tiles = 0;
    int64_t lag = 0;
    int64_t blocks = 0;
    bool uses_ptx = false;
    bool discards = false; ///< rows that were read are dropped from the cache, not written back
};

struct Plan {
    std::vector<Tile> passes;

    int64_t slab = 0;          ///< complex values between the passes, for each outer slab
    int64_t scratch_slabs = 0; ///< how many of the outer slabs are between passes at once
    std::optional<Ring> ring;
};

/// Nullopt where only an expansion helps: a length too long for the chip that has a large prime
/// factor, is odd and goes to real, or is a plane.
std::optional<Plan> make_plan(const Transform& transform, const Device& device,
                              const Settings& settings);

/// For a transform that needs no expansion: under the device's stored tuning, and within the stack.
Plan plan_to_run(const Transform& transform, const Device& device);

} // namespace fft
