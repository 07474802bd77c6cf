// The tile of results that the direct convolution computes at once. No code is generated here.
#pragma once

#include "convolve/overlap.hpp"

namespace fft {

/// An array as planes of rows and columns, where each column has a few channels.
struct Planes {
    Overlaps axes; ///< any outer axes, then the rows, then the columns
    int64_t channels = 1;

    [[nodiscard]] const Overlap& rows() const { return axes[axes.size() - 2]; }
    [[nodiscard]] const Overlap& columns() const { return axes.back(); }
};

/// Only plain axes may follow the last convolved one.
Planes planes_of(const Overlaps& overlaps);

/// The taps go by in parts, each of which needs a tile of the signal with its own halo.
struct DirectTile {
    int64_t rows = 1;
    int64_t columns = 1;
    int64_t tap_rows = 1; ///< of a part
    int64_t tap_columns = 1;

    // On a GPU, a work-item sums a run of neighbouring results, and a team of them has one tile.
    int64_t run = 1;
    int64_t teams = 1; ///< in a work-group
    int64_t pitch = 1; ///< between the tile's rows in local memory

    [[nodiscard]] int64_t team_size(int64_t channels) const {
        return rows * columns / run * channels;
    }
    [[nodiscard]] int64_t local_elements() const { return teams * (rows + tap_rows - 1) * pitch; }
};

DirectTile direct_tile(const Planes& planes, Dtype result, const Device& device);

} // namespace fft
