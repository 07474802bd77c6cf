// The statements that do a tile's transforms.
#pragma once

#include "emit/roots.hpp"
#include "plan/tile.hpp"

#include <clweave/sdk/fuse.hpp>

namespace fft {

/// The body reads through LOAD(row, k) and writes through STORE(row, k, value), always forward and
/// unscaled; the even rows of a real signal come out doubled. It uses `real`, `cplx` and `table0`.
struct TileCode {
    std::string declarations;
    std::string body;
    Constants constants;
    int64_t local_bytes = 0;
};

/// What a pass's twist needs: its macro for roots, and the column of the transform `row`.
struct Twist {
    std::string root;
    std::string column;
};

/// With `as_row`, slot j of LOAD and STORE is that of a clw_row.
TileCode gpu_tile_code(const Tile& tile, const Twist& twist, bool as_row);
TileCode cpu_tile_code(const Tile& tile, const Twist& twist);

/// The expression that makes a loaded complex `value`, element `k`, the forward transform's input.
std::string entering(const Transform& transform, const std::string& value, const std::string& k);

/// What the forward transform's output is multiplied by.
double result_scale(const Transform& transform);

/// The expression that makes the forward transform's output `value` the result.
std::string leaving(const Transform& transform, const std::string& value);

} // namespace fft
