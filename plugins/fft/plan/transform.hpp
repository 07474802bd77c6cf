// One transform along one axis: what the planner and the generators work from.
#pragma once

#include <clweave/sdk/stage.hpp>

namespace fft {

using namespace clweave;

enum class Kind { complex, from_real, to_real };

/// A row of `length` points, real or complex. A real row of even length is transformed as half as
/// many complex pairs.
struct Signal {
    Kind kind = Kind::complex;
    int64_t length = 1;
    int64_t lines = 1; ///< if several, the row is a complex plane of so many, transformed both ways

    [[nodiscard]] bool is_paired() const { return kind != Kind::complex && length % 2 == 0; }
    [[nodiscard]] int64_t points() const { return is_paired() ? length / 2 : length; }
    [[nodiscard]] int64_t bins() const { return kind == Kind::complex ? length : length / 2 + 1; }

    /// In complex values or pairs.
    [[nodiscard]] int64_t inputs() const { return kind == Kind::to_real ? bins() : points(); }
    [[nodiscard]] int64_t outputs() const { return kind == Kind::to_real ? points() : bins(); }
};

/// The transform along the middle axis of [outer, length, inner].
struct Transform {
    Signal signal;
    int64_t outer = 1;
    int64_t inner = 1;
    Dtype input = Dtype::complex64;
    Dtype real = Dtype::float32; ///< the precision
    bool inverse = false;
    double scale = 1;
    /// Of the stage, if this is a chunk of it. All that affects rounding follows from these.
    int64_t whole_outer = outer;
    int64_t whole_inner = inner;
    /// If not 0, the spectrum is a matrix with rows of this length, whose bins run down its
    /// columns. That order saves a convolution its transpositions.
    int64_t row = 0;
    int64_t samples = 0; ///< with `row`, the signal's: the rest is taken as zero, or is left out

    [[nodiscard]] Dtype complex() const { return complex_of(real); }
};

/// From the options of the private operation `fft_axis`.
Transform transform_of(const Stage& stage);

} // namespace fft
