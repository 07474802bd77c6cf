#pragma once

#include "canvas.hpp"

namespace clweave::plot {

/// From dark blue at 0 through red to pale yellow at 1, with lightness rising evenly.
Rgb ramp_colour(double fraction);

Rgb line_colour(size_t index, size_t count);

/// A grey, which the ramp does not pass through.
inline constexpr Rgb missing_colour = 0xA0A0A0;

} // namespace clweave::plot
