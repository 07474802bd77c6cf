// Turning the regions of one input into real values at their slots.
#pragma once

#include "view.hpp"

#include <clweave/sdk/io.hpp>

#include <cmath>

namespace clweave::plot {

/// The least and the greatest of the finite values seen.
struct Extent {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;

    void add(double value) {
        if (std::isfinite(value)) {
            low = std::min(low, value);
            high = std::max(high, value);
        }
    }
    [[nodiscard]] bool empty() const { return low > high; }
};

/// The values that the scale has no place for.
struct Strays {
    int64_t nan = 0, negative = 0, infinite = 0, zero = 0;

    /// For the foot of the picture; empty if there are none.
    [[nodiscard]] std::string note() const;
};

class Samples {
  public:
    Samples(const ArrayType& type, View seen, Scale scale)
        : view(std::move(seen)), shape_(type.shape), dtype_(type.dtype), scale_(scale) {}

    /// Calls take(x slot, y slot, value) for each value that can be drawn, infinities included.
    /// Logarithms keep the order of values, so `level` can wait until after the thinning.
    template <class Take> void read(const Block& block, Strays& strays, Take take) {
        for_each_run(block.region, shape_, [&](int64_t first, int64_t offset, int64_t count) {
            int64_t row = first / view.columns;
            int64_t column = first % view.columns;
            for (int64_t done = 0; done < count; done += batch) {
                for (const double value :
                     widen(block.data, offset + done, std::min(batch, count - done))) {
                    if (admit(value, strays)) {
                        take(view.x.slot(view.transposed ? row : column),
                             view.y.slot(view.transposed ? column : row), value);
                    }
                    if (++column == view.columns) {
                        column = 0;
                        ++row;
                    }
                }
            }
        });
    }

    /// Where a value lies on the scale.
    [[nodiscard]] double level(double value) const;
    [[nodiscard]] Extent levels() const;
    [[nodiscard]] bool is_magnitude() const { return is_complex(dtype_); }

    View view;

  private:
    static constexpr int64_t batch = 4096;

    const std::vector<double>& widen(const std::byte* data, int64_t first, int64_t count);

    bool admit(double value, Strays& strays) {
        const bool logarithmic = scale_ != Scale::linear;
        if (std::isnan(value) || (logarithmic && value < 0)) {
            ++(std::isnan(value) ? strays.nan : strays.negative);
            return false;
        }
        if (std::isinf(value) || (logarithmic && value == 0)) {
            ++(value == 0 ? strays.zero : strays.infinite);
        } else {
            values_.add(value);
        }
        return true;
    }

    Shape shape_;
    Dtype dtype_;
    Scale scale_;
    Extent values_;
    std::vector<double> widened_;
};

} // namespace clweave::plot
