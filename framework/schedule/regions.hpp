// Arithmetic on boxes within arrays.
#pragma once

#include <clweave/sdk/fuse.hpp>
#include <clweave/sdk/io.hpp>

namespace clweave {

/// May be empty.
Region intersection(const Region& a, const Region& b);

/// The smallest box that holds both.
Region hull(const Region& a, const Region& b);

/// How many contiguous runs the region has in an array of this shape.
int64_t run_count(const Region& region, const Shape& array);

/// Contiguous regions of at most `most` elements that cover a shape in order; at least one.
std::vector<Region> cut_into_regions(const Shape& shape, int64_t most);

/// What a region of a reshaped array needs of the original: one box, or two where it crosses from
/// one long row into the next.
std::vector<Region> regions_before_reshape(const Shape& from, const Shape& to,
                                           const Region& wanted);

/// A reshape as a gather from the boxes that regions_before_reshape gave. `border` is the axis on
/// which a second box starts after the first.
Point reshaping_gather(const Shape& from, const Shape& to, std::optional<size_t> border);

} // namespace clweave
