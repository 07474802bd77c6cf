// The polyphase filter behind upfirdn, resample_poly and every other FIR filter here.
#pragma once

#include "filters.hpp"

namespace clweave::filters {

/// Output m is gain times the sum over k of x[k] * taps[m * down + offset - k * up].
struct Polyphase {
    int64_t up = 1;
    int64_t down = 1;
    int64_t taps = 1;
    int64_t offset = 0;
    int64_t gain = 1;
    bool has_tail = false; ///< whether the outputs go on until the last tap has left the signal

    /// The most terms that an output has.
    [[nodiscard]] int64_t phase_taps() const { return ceil_div(taps, up); }

    [[nodiscard]] int64_t last_input(int64_t output) const { return (output * down + offset) / up; }

    [[nodiscard]] int64_t first_input(int64_t output) const {
        return last_input(output) - (phase_taps() - 1);
    }

    /// The result's length and units, for a signal along `axis` of `x`.
    [[nodiscard]] ArrayType result(ArrayType x, size_t axis) const;
};

/// Whether the array's rate counts the elements of this axis, and not those of another.
inline bool ticks_at_rate(const ArrayType& x, size_t axis) {
    return x.axes[axis].unit == "s" && std::abs(std::abs(x.axes[axis].step) * x.rate - 1) < 1e-9;
}

/// Adds the stage that filters `x` with real `taps`. The result has the floating dtype of `x`.
Array add_polyphase(Subgraph& graph, Array x, Array taps, const Polyphase& filter, size_t axis);

/// Declares that stage's private operation.
void add_polyphase_operation(Plugin& plugin);

/// Its kernels.
Enqueue plan_polyphase(const Stage& stage, Builder& builder, const Polyphase& filter);

} // namespace clweave::filters
