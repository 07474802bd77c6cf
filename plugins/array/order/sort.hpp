// What the ways to sort share.
#pragma once

#include "order.hpp"

namespace clweave::arrays::ordering {

struct Sort {
    Lines lines;
    Keys keys;
    bool gives_origins; ///< as argsort does

    /// Holds any position in a line.
    [[nodiscard]] Dtype place() const {
        return lines.length() <= UINT32_MAX ? Dtype::uint32 : Dtype::uint64;
    }
};

/// The kernels for lines that fit in the device's memory.
Enqueue plan_sort(const Sort& sort, Builder& builder);

/// How often those kernels load each element.
double sort_reads(const Sort& sort, const Device& device);

/// Adds the stages that sort lines too long for the memory, or nothing if the lines fit.
void expand_long_sort(const Sort& sort, const Shape& shape, Subgraph& graph);

} // namespace clweave::arrays::ordering
