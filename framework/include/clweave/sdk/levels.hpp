// The values that an array can take, where they are few; see clw_levels.
#pragma once

#include <clweave/sdk/dtype.hpp>

#include <cmath>

namespace clweave {

/// Each value, or each part of a complex one, is a multiple of `step` from `low` to `high`.
struct Levels {
    double step = 0; ///< a power of two, or 0 if nothing is known
    double low = 0;
    double high = 0;

    [[nodiscard]] bool known() const { return step > 0; }

    /// What the dtype alone tells.
    static Levels of(Dtype dtype) {
        if (is_floating(dtype) || size_of(dtype) == 8) {
            return {};
        }
        const double count = dtype == Dtype::boolean ? 2 : std::exp2(8 * size_of(dtype));
        return is_signed(dtype) ? Levels{1, -count / 2, count / 2 - 1} : Levels{1, 0, count - 1};
    }

    /// The levels of these values once they are converted to `dtype`, which may round or wrap them.
    [[nodiscard]] Levels in(Dtype dtype) const {
        const Levels all = of(dtype);
        if (all.known()) {
            return step >= 1 && low >= all.low && high <= all.high ? *this : all;
        }
        const bool is_exact = is_floating(dtype) ? dtype != Dtype::float16 && step >= 0x1p-60
                                                 : step >= 1 && (low >= 0 || is_signed(dtype));
        const double most = std::max(-low, high);
        if (!is_exact || most > 0x1p24 * step || most > 0x1p60) {
            return {};
        }
        return is_complex(dtype) ? Levels{step, std::min(low, 0.0), std::max(high, 0.0)} : *this;
    }
};

inline clw_levels to_c(const Levels& levels) {
    return {sizeof(clw_levels), levels.step, levels.low, levels.high};
}

inline Levels from_c(const clw_levels* c) {
    return c != nullptr ? Levels{c->step, c->low, c->high} : Levels{};
}

} // namespace clweave
