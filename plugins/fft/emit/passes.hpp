// A planned transform as kernels, or as a row for the host to chain.
#pragma once

#include "plan/route.hpp"

#include <clweave/sdk/compute.hpp>
#include <clweave/sdk/fuse.hpp>

namespace fft {

Enqueue prepare_passes(const Route& route, Builder& builder);

/// Between the transform of a long real row's pairs and the row's own; see tangle.cl.
Enqueue prepare_tangle(const Transform& transform, Builder& builder);

Row row_form(const Transform& transform, const Tile& tile);

} // namespace fft
