// Where the data lies between the passes of a transform, or of a pair of transforms.
#pragma once

#include "plan/plan.hpp"

namespace fft {

/// Matrices stored as boxes, each of which is all that a tile of columns and a tile of rows have in
/// common. The boxes of a tile of columns follow one another.
struct Boxes {
    int64_t rows = 0; ///< of a matrix
    int64_t columns = 0;
    int64_t height = 0; ///< of a box
    int64_t width = 0;
    bool by_columns = false; ///< within a box
    /// At every other use of a ring's block, those of a tile of rows follow one another instead.
    bool alternate = false;
};

/// What a pass reads or writes.
struct Place {
    enum Kind { array, scratch, ring };

    Kind kind = array;
    std::optional<Boxes> boxes; ///< if not, the values are in the order of the array
    bool has_columns = false;   ///< the pass's transforms are columns of the boxes' matrices
};

struct Pass {
    Transform transform;
    Tile tile;
    Factors done;      ///< the outputs of each of the transform's passes before this one
    bool last = false; ///< of its transform
    Place from;
    Place to;
    int64_t first_length = 0;      ///< of the transform's first pass
    std::optional<Transform> next; ///< whose first pass follows in the same tile
    /// A tile has one row from each of `width` neighbouring slabs of the ring, which are bins of
    /// the first of three passes, and so neighbours in the result.
    bool spans_slabs = false;
};

/// Passes in one launch; see kernels/fft/ring_passes.cl.
struct Ring {
    size_t first_pass = 0;
    int64_t slab = 0;  ///< complex values that the passes take from no other slab
    int64_t slabs = 0; ///< in the whole array
    int64_t block_slabs = 0;
    int64_t groups = 0; ///< that share a block
    Factors delays;     ///< the work-groups by which each pass follows the first
    int64_t blocks = 0;
    bool uses_ptx = false;
    /// A work-group's share of the first pass goes where its share of the last pass came from.
    bool in_place = false;
    bool discards = false; ///< what the last pass has read is dropped from the cache

    /// The pass's transforms in one slab.
    [[nodiscard]] int64_t columns(const Pass& pass) const {
        return pass.transform.outer * pass.tile.columns / slabs;
    }
    [[nodiscard]] int64_t tiles(const Pass& pass) const {
        return ceil_div(block_slabs * columns(pass), pass.tile.width);
    }
};

struct Route {
    std::vector<Pass> passes;
    int64_t slab = 0;          ///< complex values in the scratch buffer, for each outer slab
    int64_t scratch_slabs = 0; ///< how many of the outer slabs are there at once
    std::optional<Ring> ring;
};

Route route_of(const Plan& plan, const Device& device);

/// Of two transforms, the second of which takes the first's result. Nullopt where they would be no
/// faster than apart.
std::optional<Route> route_of_pair(const Plan& first, const Plan& second, const Device& device);

} // namespace fft
