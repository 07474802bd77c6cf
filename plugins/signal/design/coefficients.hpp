// The coefficients of digital filters, as scipy.signal designs them.
#pragma once

#include "../array/window_shape.hpp"
#include "design/band.hpp"
#include "design/prototypes.hpp"

namespace clweave::filters {

/// Rows of b0, b1, b2, a0, a1, a2, by the bilinear transform. The band has one edge or two.
/// The poles nearest the unit circle come last, each pair with the zeros nearest to it.
std::vector<double> second_order_sections(const Prototype& prototype, const Band& band);

/// One section, with a zero at `centre`, which is a fraction of the Nyquist frequency.
std::vector<double> notch_section(double centre, double quality);

/// The band's ideal response under the window, scaled to a gain of 1 in the first passband.
std::vector<double> windowed_taps(const Band& band, const arrays::WindowShape& window);

} // namespace clweave::filters
