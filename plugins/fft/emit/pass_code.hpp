// One pass's function NAME_tile, with the addresses of its loads and stores.
#pragma once

#include "emit/tile_code.hpp"
#include "plan/route.hpp"

#include <clweave/sdk/compute.hpp>

namespace fft {

struct PassCode {
    std::string text;
    Table table;
    int64_t local_bytes = 0;
    std::vector<Hook> hooks;
};

/// The work-group may have more work-items than the tile needs.
PassCode pass_code(const Pass& pass, const std::string& name, int64_t group_items);

} // namespace fft
