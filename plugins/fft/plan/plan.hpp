// How a transform is divided into passes over memory. No code is generated here.
#pragma once

#include "plan/tile.hpp"

namespace fft {

/// The most that a ring's block may hold, so that a few fit in a cache of tens of MiB.
inline constexpr int64_t ring_block_bytes = 8 << 20;

struct Plan {
    Transform transform;
    Settings settings;
    std::vector<Tile> passes;
    bool suits_ring = false; ///< the last two passes have tiles that can share a launch
};

/// Nullopt where only an expansion helps: a length too long for the chip that has a large prime
/// factor, is odd and goes to real, or is a plane.
std::optional<Plan> make_plan(const Transform& transform, const Device& device,
                              const Settings& settings);

/// For a transform that needs no expansion: under the device's stored tuning, and within the stack.
Plan plan_to_run(const Transform& transform, const Device& device);

/// Whether passes may share a launch on this device, through blocks of so many complex values.
bool allows_ring(const Device& device, const Settings& settings, Dtype real, int64_t block);

/// Changes the tiles' widths so that they share a work-group well. False if they cannot.
bool balance_tiles(const std::vector<Tile*>& tiles, const Device& device, const Settings& settings);

} // namespace fft
