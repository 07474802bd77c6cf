// A point sees the whole arrays' coordinates, and a chunk's kernel has those of its regions.
#pragma once

#include "kernel/fused_group.hpp"

namespace clweave {

/// In these, `side` is 0 for the result of point `k`, and 1 + port for an input.
struct PointSide {
    const FusedGroup& group;
    int k;
    size_t side;

    [[nodiscard]] int array() const { return side == 0 ? k : group[k].inputs[side - 1]; }

    /// The axes on which the chunk has only a part, and whose coordinates the point uses.
    [[nodiscard]] std::vector<size_t> cut_axes() const;

    /// Statements that turn the chunk's i, i0, i1, ... into the whole array's.
    [[nodiscard]] std::string to_whole() const;

    /// The chunk's coordinates, from the whole array's.
    [[nodiscard]] std::vector<std::string> to_chunk(std::vector<std::string> coordinates) const;

    /// Whether the chunk has the element at these coordinates of the chunk.
    [[nodiscard]] std::string holds(const std::vector<std::string>& coordinates) const;
};

} // namespace clweave
