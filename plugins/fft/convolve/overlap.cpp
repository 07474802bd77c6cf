#include "convolve/overlap.hpp"

namespace fft {
namespace {

Overlap convolved_overlap(int64_t n, int64_t taps, const std::string& mode) {
    Overlap overlap{taps == 1 ? Overlap::Role::plain : Overlap::Role::convolved, n, taps, 0};
    if (n == 0 || taps == 0) {
        return overlap;
    }
    const bool is_known = n != unknown;
    if (mode == "same") {
        overlap.first = (taps - 1) / 2;
        overlap.count = n;
    } else if (mode == "full") {
        overlap.count = is_known ? n + taps - 1 : unknown;
    } else {
        overlap.first = (is_known ? std::min(n, taps) : taps) - 1;
        overlap.count = is_known ? std::abs(n - taps) + 1 : unknown;
    }
    return overlap;
}

} // namespace

Overlaps overlaps_of(const Shape& signal, const Shape& taps, const std::vector<size_t>& axes,
                     const std::string& mode) {
    Overlaps overlaps;
    for (size_t axis = 0; axis < signal.size(); ++axis) {
        const int64_t n = signal[axis];
        if (std::ranges::count(axes, axis) != 0) {
            overlaps.push_back(convolved_overlap(n, taps[axis], mode));
        } else if (taps[axis] == 1) {
            overlaps.push_back({Overlap::Role::plain, n, 1, n});
        } else if (n == 1 || n == taps[axis] || n == unknown || taps[axis] == unknown) {
            overlaps.push_back({Overlap::Role::broadcast, n, taps[axis],
                                broadcast(Shape{n}, Shape{taps[axis]})[0]});
        } else {
            throw invalid("the signal ", shape_text(signal), " and the taps ", shape_text(taps),
                          " do not broadcast on axis ", axis,
                          "; outside `axes`, their lengths must be equal or 1")
                .at("in");
        }
    }
    return overlaps;
}

Shape shape_of(const Overlaps& overlaps, int64_t Overlap::*field) {
    Shape shape;
    std::ranges::transform(overlaps, std::back_inserter(shape), field);
    return shape;
}

Shape convolved_axes(const Overlaps& overlaps) {
    Shape axes;
    for (int64_t axis = 0; axis < std::ssize(overlaps); ++axis) {
        if (overlaps[axis].is_convolved()) {
            axes.push_back(axis);
        }
    }
    return axes;
}

Overlaps merged(const Overlaps& overlaps) {
    Overlaps fewer;
    for (const Overlap& next : overlaps) {
        if (!fewer.empty() && next.role == Overlap::Role::plain && fewer.back().role == next.role) {
            fewer.back().length = fewer.back().count =
                element_count({fewer.back().count, next.count});
        } else {
            fewer.push_back(next);
        }
    }
    return fewer;
}

} // namespace fft
