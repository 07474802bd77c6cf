// The index arithmetic of generated kernels.
#pragma once

#include <clweave/sdk/array.hpp>

namespace clweave {

/// One element of an array, as OpenCL C expressions. It has both a flat index and coordinates;
/// the compiler drops whichever goes unused. No expression holds the array's first length.
struct Position {
    Shape shape;
    std::string flat;
    std::vector<std::string> coordinates;

    static Position at(const Shape& shape, std::vector<std::string> coordinates);

    /// In the variables i, i0, i1, ...
    static Position named(const Shape& shape);

    /// The same element under another shape, dividing only within the axes that split.
    [[nodiscard]] Position reshaped(const Shape& to) const;

    /// The element of `from` that broadcasts to this one.
    [[nodiscard]] Position broadcast_from(const Shape& from) const;

    /// "flat, c0, c1"
    [[nodiscard]] std::string arguments() const;
};

/// ", clw_index i0, clw_index i1", with the given prefix.
std::string index_parameters(size_t rank, std::string_view prefix = "i");

} // namespace clweave
