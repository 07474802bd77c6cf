// A CPU's tile is on the stack of one of the driver's threads, whose size `ulimit -s` decides.
//
// Only kernels follow these limits. An expansion must not, since checkpoints name its stages.
#pragma once

#include "plan/tile.hpp"

namespace fft {

/// Of the smallest stack on which a driver may run a kernel.
int64_t stack_bytes();

/// The largest tile that a kernel with no other tile may have.
int64_t lone_tile_bytes();

/// Whether the stack has room for several such rows, and for the arrays between them.
bool can_chain_on_stack(const Tile& tile);

} // namespace fft
