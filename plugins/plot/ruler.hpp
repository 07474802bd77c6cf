// One axis of a picture: its range, its ticks and its caption.
#pragma once

#include "samples.hpp"

namespace clweave::plot {

struct Tick {
    double fraction; ///< of the way from the ruler's first end to its last
    std::string text;
};

struct Ruler {
    Span span;
    std::string caption;
    double shown_unit = 1; ///< ticks count in this, such as 1000 for kHz
    bool whole = false;    ///< an index, which has no ticks between integers
    bool logarithmic = false;

    /// May lie outside [0, 1], and is never NaN unless `value` is.
    [[nodiscard]] double fraction(double value) const;
    /// About `wanted` round values.
    [[nodiscard]] std::vector<Tick> ticks(double wanted) const;
};

/// For positions along a track. `name` may be empty, and `plain` then names a track with no unit.
Ruler position_ruler(const Track& track, Span span, const std::string& name,
                     const std::string& plain);

/// For levels, with `margin` of their range to spare at each end that the settings leave open.
Ruler level_ruler(Extent levels, double margin, const Settings& settings, const std::string& name,
                  bool magnitudes);

} // namespace clweave::plot
