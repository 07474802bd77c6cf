// The groups of operations in this plugin, and the shape rules that they share.
#pragma once

#include "lengths.hpp"

#include <clweave/sdk.hpp>

namespace clweave::arrays {

void add_self_check(Plugin& plugin);
void add_constant(Plugin& plugin);
void add_elementwise(Plugin& plugin);
void add_layout(Plugin& plugin);
void add_pad(Plugin& plugin);
void add_units(Plugin& plugin);
void add_helpers(Plugin& plugin);
void add_joins(Plugin& plugin);
void add_take(Plugin& plugin);
void add_take_along_axis(Plugin& plugin);
void add_roll(Plugin& plugin);
void add_differences(Plugin& plugin);
void add_interp(Plugin& plugin);
void add_frames(Plugin& plugin);
void add_frame_pairs(Plugin& plugin);
void add_overlap_add(Plugin& plugin);
void add_window(Plugin& plugin);
void add_reduce(Plugin& plugin);
void add_scans(Plugin& plugin);
void add_check(Plugin& plugin);
void add_order(Plugin& plugin);

/// No array is longer, and a sum of a few such lengths cannot overflow.
inline constexpr int64_t longest = int64_t{1} << 58;
inline constexpr Range any_length{0, static_cast<double>(longest)};
inline constexpr Range positive_length{1, static_cast<double>(longest)};

inline size_t last_axis(const ArrayType& x) {
    if (x.rank() == 0) {
        throw invalid("works along the last axis, and a scalar has none; reshape it to [1] first");
    }
    return x.rank() - 1;
}

/// `x` with one length passed through `grow`, which must not fall as its argument rises.
template <class Grow> ArrayType resized(ArrayType x, size_t axis, Grow grow) {
    if (x.shape[axis] != unknown) {
        x.shape[axis] = grow(x.shape[axis]);
    } else if (x.bound != 0) {
        x.bound = std::max<int64_t>(grow(x.bound), 1);
    }
    return x;
}

inline void insert_axis(ArrayType& x, size_t at, int64_t length, const Axis& axis = {}) {
    x.shape.insert(x.shape.begin() + static_cast<ptrdiff_t>(at), length);
    x.axes.insert(x.axes.begin() + static_cast<ptrdiff_t>(at), axis);
}

inline void erase_axis(ArrayType& x, size_t at) {
    x.shape.erase(x.shape.begin() + static_cast<ptrdiff_t>(at));
    x.axes.erase(x.axes.begin() + static_cast<ptrdiff_t>(at));
    x.bound = x.known() ? 0 : x.bound;
}

/// Whether `axis` is the one that `rate` describes. An axis of frames is in seconds too.
inline bool holds_samples(const ArrayType& x, size_t axis) {
    for (size_t k = x.rank(); k-- > 0;) {
        if (x.axes[k].unit == "s" && std::abs(std::abs(x.axes[k].step) * x.rate - 1) < 1e-9) {
            return k == axis;
        }
    }
    return false;
}

/// The result takes the first signal's rate, which would hide that another has its own.
inline void warn_of_mixed_rates(const Stage& stage) {
    double first = 0;
    for (const ArrayType& x : stage.inputs) {
        if (x.rank() == 0 || x.shape.back() == 1 || !holds_samples(x, x.rank() - 1)) {
            continue;
        }
        first = first != 0 ? first : x.rate;
        if (std::abs(x.rate / first - 1) > 1e-9) {
            stage.warn("the inputs have ", first, " and ", x.rate,
                       " samples a second; resample one, or set its rate with a units stage");
            return;
        }
    }
}

/// The most elements that `x` can have, or 0 for a stream.
inline int64_t most_elements(const ArrayType& x) {
    Shape shape = x.shape;
    std::ranges::replace(shape, unknown, x.bound);
    return element_count(shape);
}

/// `result` with the bound of an unknown length that it took from `inputs`.
inline ArrayType bounded_by(ArrayType result, const std::vector<ArrayType>& inputs) {
    if (std::ranges::count(result.shape, unknown) > 1) {
        throw invalid("the result ", shape_text(result.shape),
                      " would have two lengths that are unknown until the run; reduce one first")
            .at("in");
    }
    bool has_bound = !result.known();
    result.bound = 0;
    for (const ArrayType& input : inputs) {
        if (!input.known()) {
            has_bound = has_bound && input.bound != 0;
            result.bound = std::max(result.bound, input.bound);
        }
    }
    result.bound = has_bound ? result.bound : 0;
    return result;
}

/// Whether a chunk can hold an input of this size, and a result as large.
inline bool fits_in_a_chunk(int64_t bytes, const Device& device) {
    return bytes <= std::min(device.memory_bytes / 2, device.max_buffer_bytes);
}

/// The call by which a gather reads an input.
inline std::string element(const std::vector<std::string>& coordinates, size_t port = 0) {
    return cat("in", port, '(', join(coordinates), ')');
}

/// A gather that reads nothing, for an input with no elements.
inline Point all_zeros() { return Point::gather("return (clw_out)(0);"); }

inline void require_frames(const ArrayType& x) {
    if (x.rank() < 2) {
        throw invalid("needs frames, [..., frames, size], but got ", shape_text(x.shape),
                      "; put a frame stage before it");
    }
}

} // namespace clweave::arrays
