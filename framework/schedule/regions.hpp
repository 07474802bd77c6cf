// Arithmetic on boxes within arrays.
#pragma once

#include <clweave/sdk/fuse.hpp>
#include <clweave/sdk/io.hpp>

namespace clweave {

/// May be empty.
Region intersection(const Region& a, const Region& b);

/// The smallest box that holds both.
Region hull(const Region& a, const Region& b);

/// A shape divided into tiles, which are shorter at its ends. They are computed on demand, since
/// there may be billions.
struct Grid {
    Shape shape;
    Shape tile;
    size_t lead = 0; ///< the axis that advances last; the others go in row-major order

    /// At least 1, also for an empty shape.
    [[nodiscard]] int64_t size() const;
    [[nodiscard]] Region operator[](int64_t number) const;

    /// The number of the tile that holds this element.
    [[nodiscard]] int64_t number_at(const Shape& position) const;

    /// The axis that has the most tiles.
    [[nodiscard]] size_t finest_axis() const;
};

/// The axes of an array as it lies in a file, from the one that varies slowest. Empty is row-major.
using FileOrder = std::vector<size_t>;

/// Contiguous regions of at most `most` elements that cover a shape; in order, if it is row-major.
Grid contiguous_regions(const Shape& shape, int64_t most, const FileOrder& order = {});

/// The few contiguous boxes that hold so many elements from the `first`, in row-major order.
std::vector<Region> boxes_of_run(const Shape& shape, int64_t first, int64_t count);

/// The place of an element in row-major order.
int64_t flat_index(const Shape& position, const Shape& shape);

/// The region moved by `by` times `origin`: 1 to place it within a box, -1 to take it out.
Region shifted(Region region, const Shape& origin, int64_t by);

/// What it takes to read a box of an array from a file.
struct FileReads {
    double runs;  ///< contiguous stretches
    double bytes; ///< with each gap between two runs, up to the cost of one more call
};

/// A call to read or write costs about as much as moving this many bytes.
inline constexpr double call_bytes = 4096;

FileReads file_reads(const Shape& box, const Shape& array, Dtype dtype,
                     const FileOrder& order = {});

/// What a region of a reshaped array needs of the original: one box, or two where it crosses from
/// one long row into the next.
std::vector<Region> regions_before_reshape(const Shape& from, const Shape& to,
                                           const Region& wanted);

/// A reshape as a gather from the boxes that regions_before_reshape gave. `border` is the axis on
/// which a second box starts after the first.
Point reshaping_gather(const Shape& from, const Shape& to, std::optional<size_t> border);

} // namespace clweave
