// A CPU pass's loads and stores of whole vectors.
#pragma once

#include "plan/tile.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {

/// Where a pass finds its transforms. The texts are expressions; see kernels/fft/pass_access.cl.
struct PassPlace {
    std::string name;
    bool is_first = false;
    bool is_last = false;
    std::string slab;
    std::string column;
    std::string between;     ///< the address of element k of column c in the scratch buffer
    int64_t between_run = 1; ///< neighbouring columns that are neighbours there
};

/// Defines the macros that kernels/fft/cpu_body.cl asks for, where neighbours in the tile are
/// neighbours in memory, and widens the pass's hooks to suit.
std::string cpu_runs(const Transform& transform, const Tile& tile, const PassPlace& place,
                     std::vector<Hook>& hooks);

} // namespace fft
