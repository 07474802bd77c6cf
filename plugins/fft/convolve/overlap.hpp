// How a signal and its taps meet on each axis: what both methods of convolving work from.
#pragma once

#include "ops/operations.hpp"

namespace fft {

/// One axis of the result.
struct Overlap {
    enum class Role {
        plain,     ///< the same taps for each position, or a single tap
        broadcast, ///< each position has its own taps, and perhaps the same signal
        convolved
    };

    Role role = Role::plain;
    int64_t length = 1; ///< of the signal
    int64_t taps = 1;
    int64_t count = 1; ///< of the result
    int64_t first = 0; ///< where the result starts in the full convolution

    [[nodiscard]] bool is_convolved() const { return role == Role::convolved; }

    /// Result k needs `taps` samples, from this many before sample k.
    [[nodiscard]] int64_t history() const { return taps - 1 - first; }
};

using Overlaps = std::vector<Overlap>;

/// For shapes of one rank, of which `axes` are convolved and the others broadcast.
Overlaps overlaps_of(const Shape& signal, const Shape& taps, const std::vector<size_t>& axes,
                     const std::string& mode);

/// One field of each axis: shape_of(overlaps, &Overlap::count) is the result's shape.
Shape shape_of(const Overlaps& overlaps, int64_t Overlap::*field);

Shape convolved_axes(const Overlaps& overlaps);

/// With each run of plain axes as one.
Overlaps merged(const Overlaps& overlaps);

/// The arrays and options of a stage, with the inputs reshaped to the rank of the result.
struct Filtering {
    Array signal;
    Array taps;
    Overlaps overlaps;
    std::string mode;
    Dtype dtype;     ///< of the result
    bool correlates; ///< the taps count as reversed and conjugated
};

Array convolve_directly(Subgraph& graph, const Filtering& job);
void add_direct_convolution(Plugin& plugin);

/// By overlap-save. A stream's blocks are the same for any length.
Array convolve_by_blocks(Subgraph& graph, const Filtering& job, bool streamed);
void add_convolution_blocks(Plugin& plugin);

/// The results that each block of a stream gives along an axis.
int64_t streamed_hop(int64_t taps);

} // namespace fft
