// A transform that fits on chip, as a row that the host chains with its neighbours.
#include "emit/passes.hpp"

#include "emit/tile_code.hpp"
#include "kernels.hpp"

namespace fft {

Row row_form(const Transform& transform, const Tile& tile) {
    const Signal& signal = transform.signal;
    const bool cpu = tile.vector != 0;
    const bool pairs_in = signal.kind == Kind::from_real && signal.is_paired();
    const bool pairs_out = signal.kind == Kind::to_real && signal.is_paired();
    const TileCode code = cpu ? cpu_tile_code(tile, {}) : gpu_tile_code(tile, {}, true);
    const std::string slot = cpu ? "(k)" : "j";
    const auto value =
        cat('(', converted(cat("in[", slot, ']'), transform.input, transform.complex()), ')');
    const auto load = pairs_in
                          ? cat("(cplx)((real)in[2 * ", slot, "], (real)in[2 * ", slot, " + 1])")
                          : entering(transform, value, "(k)");
    const auto store = pairs_out
                           ? cat("out[2 * ", slot, "] = y.x, out[2 * ", slot, " + 1] = y.y")
                           : cat("out[", slot, "] = y", signal.kind == Kind::to_real ? ".x" : "");
    Row row{static_cast<int32_t>(tile.schedule.lanes), pairs_in ? 2 : 1, pairs_out ? 2 : 1};
    row.registers =
        static_cast<int32_t>(tile.schedule.slots * size_of(transform.complex()) / 4 * 5 / 4 + 16);
    // Rows that share a warp start in different banks.
    const int64_t lane_bytes = tile.schedule.lanes * tile.value_bytes();
    row.local_bytes =
        code.local_bytes == 0 ? 0 : ceil_div(code.local_bytes, 128) * 128 + lane_bytes % 128;
    row.declarations = code.declarations;
    row.body = render(kernels::row, {{"real", transform.real},
                                     {"load", load},
                                     {"result", leaving(transform, "(value)")},
                                     {"store", store},
                                     {"body", code.body}});
    row.tables.push_back(code.constants.table(transform.complex()));
    return row;
}

} // namespace fft
