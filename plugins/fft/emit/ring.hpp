// The hand-over between passes in one launch; see kernels/fft/ring_passes.cl.
#pragma once

#include <clweave/sdk/stage.hpp>

namespace fft {

/// Whether the driver builds and runs the PTX of ring.cl.
bool has_ring_ptx(const clweave::Device& device, clweave::Dtype real);

std::string ring_code(clweave::Dtype real, bool ptx);

/// Marks the kernel's other stores as streaming, so that they leave the ring in the cache. Marked
/// loads do the same, but take a filter or a table out of the cache too.
std::vector<std::string> ring_patches(bool ptx, bool loads_too);

} // namespace fft
