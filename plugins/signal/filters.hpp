// What the linear filters share.
#pragma once

#include <clweave/sdk.hpp>

namespace clweave::filters {

void add_designs(Plugin& plugin);

/// The most taps that a design may have.
inline constexpr int64_t most_taps = int64_t{1} << 24;

/// Adds the options `window` and `beta`, which shape the taps of a design.
Operation& add_window_options(Operation& operation, const std::string& window, double beta);

/// The sample rate of `x`, for a stage that cannot do without it.
inline double needed_rate(const ArrayType& x, const std::string& other_remedy) {
    if (x.rate <= 0) {
        throw invalid("the input ", x, " has no sample rate; give `read` a `rate`, add ",
                      "{op: units, rate: 48000}, or ", other_remedy);
    }
    return x.rate;
}

} // namespace clweave::filters
