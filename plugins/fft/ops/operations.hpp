// The parts of the plugin.
#pragma once

#include "plan/transform.hpp"

#include <clweave/sdk/plugin.hpp>

namespace fft {

/// The private operations: `fft_axis`, and those that it expands into.
void add_axis_operations(Plugin& plugin);
void add_self_check(Plugin& plugin);
void add_twiddle(Plugin& plugin);
void add_chirp(Plugin& plugin);
void add_transforms(Plugin& plugin);
void add_shifts(Plugin& plugin);
void add_cosine_transforms(Plugin& plugin);
void add_convolve(Plugin& plugin);
void add_mel_bands(Plugin& plugin);

/// The tune extension of `fft_axis`.
void list_candidates(const Stage& stage, const Device& device, Search& search);
std::string usual_sizes(const Device& device);

/// The option `axes`, counted from the front; an error if it is empty or out of range.
std::vector<size_t> chosen_axes(const Stage& stage);

/// The same, and an error if it names an axis twice.
std::vector<size_t> distinct_axes(const Stage& stage);

/// Seconds become hertz, plain samples cycles per sample and any other unit U 1/U, and back.
Axis reciprocal(const Axis& axis, const Signal& signal, bool inverse);

/// What the option `norm` multiplies a transform of this length by.
double norm_scale(const std::string& norm, bool inverse, int64_t length);

/// An operation that needs all of its `axes` streams along any other.
Streaming stream_across_axes(const Stage& stage);

/// `x` cut, or padded with zeros, to `length` along an axis.
Array resized(Subgraph& graph, Array x, size_t axis, int64_t length);

Array reshaped(Subgraph& graph, Array x, const Shape& shape);

/// Whether one line of the transform fits under the memory cap, beside so many more of its size.
bool holds_line(const Device& device, const Transform& transform, int64_t further_lines = 0);

/// A complex transform of a smooth length, from two of about its square root.
Array four_step(Subgraph& graph, Array x, size_t axis, const Transform& transform);

/// A complex transform of any length, from a convolution of about twice the length.
Array bluestein(Subgraph& graph, Array x, size_t axis, const Transform& transform);

/// A transform with a `row`, as stages for the columns and for the rows of its matrix.
Array matrix_steps(Subgraph& graph, Array x, size_t axis, const Transform& transform);

/// The options of `fft_axis`.
Value axis_options(size_t axis, const Signal& signal, bool inverse, double scale, Dtype real);

} // namespace fft
