// The hand-over between two passes in one launch; see kernels/fft/two_passes.cl.
#pragma once

#include <clweave/sdk/stage.hpp>

namespace fft {

/// Whether the driver builds and runs the PTX of ring.cl.
bool has_ring_ptx(const clweave::Device& device, clweave::Dtype real);

std::string ring_code(clweave::Dtype real, bool ptx);

/// Marks the kernel's other loads and stores as streaming, so that they leave the ring in the
/// cache.
std::vector<std::string> ring_patches(bool ptx);

} // namespace fft
