// How the axes of an array lie in a picture.
#pragma once

#include "settings.hpp"

namespace clweave::plot {

/// An axis as a row of evenly spaced slots. Where a period folds it, the elements past the fold
/// come first, and slots between them and the rest may stay empty.
class Track {
  public:
    Track() = default;
    Track(const Axis& axis, int64_t length);

    [[nodiscard]] int64_t slot(int64_t k) const { return k < fold_ ? k + offset_ : k - fold_; }
    [[nodiscard]] int64_t slots() const { return offset_ + fold_; }
    [[nodiscard]] double position(double slot) const;
    [[nodiscard]] const std::string& unit() const { return axis_.unit; }
    [[nodiscard]] double step() const { return axis_.step; }

  private:
    Axis axis_;
    int64_t fold_ = 1;        ///< the first element past the fold, or the length
    int64_t offset_ = 0;      ///< the slot of element 0
    double folded_start_ = 0; ///< the position of element `fold_`
};

/// Cuts a track's slots into at most `most` equal bins.
class Bins {
  public:
    Bins(int64_t slots, int64_t most)
        : count_(std::min(slots, most)),
          density_(static_cast<double>(count_) / static_cast<double>(std::max<int64_t>(slots, 1))) {
    }

    [[nodiscard]] int64_t count() const { return count_; }
    [[nodiscard]] int64_t of(int64_t slot) const {
        return std::min(count_ - 1,
                        static_cast<int64_t>((static_cast<double>(slot) + 0.5) * density_));
    }

  private:
    int64_t count_;
    double density_;
};

/// An array as a matrix, with axes of length 1 dropped.
struct View {
    Track x;
    Track y; ///< for lines, one slot for each
    int64_t columns = 1;
    bool transposed = false; ///< the array's rows run along x
    bool is_map = false;
};

inline constexpr int64_t named_lines = 8;

/// One view for each input. Refuses inputs that do not make one picture.
std::vector<View> views_of(const std::vector<ArrayType>& inputs, const Settings& settings);

} // namespace clweave::plot
