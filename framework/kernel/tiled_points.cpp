#include "kernel/tiled_points.hpp"

#include "core/template.hpp"
#include "kernels.hpp"

#include <numeric>

namespace clweave {
namespace {

using AxisList = std::vector<size_t>;

/// An array reshaped to `view`, whose axes in `order` take ever shorter steps through the memory
/// that the array is computed from. Only speed depends on that being true.
struct ReadOrder {
    Shape view;
    AxisList order;
};

AxisList axes_in_order(size_t rank) {
    AxisList axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

/// For a body such as `return in0(i1, i0);`, the result's axis for each axis of the input.
std::optional<AxisList> permuted_axes(const Point& point, size_t rank) {
    AxisList axes = axes_in_order(rank);
    const auto names = coordinate_names(rank);
    std::ranges::sort(axes, {}, [&](size_t axis) { return point.body.rfind(names[axis]); });
    std::vector<std::string> arguments;
    for (const size_t axis : axes) {
        arguments.push_back(names[axis]);
    }
    return point.body == cat("return in0(", join(arguments), ");") ? std::optional(axes)
                                                                   : std::nullopt;
}

std::optional<ReadOrder> gathered_order(const FusedArray& array, const Shape& input,
                                        const std::optional<ReadOrder>& before) {
    const Shape& shape = array.type.shape;
    if (input.size() != shape.size()) {
        return std::nullopt;
    }
    const auto axes = permuted_axes(*array.point, shape.size());
    if (!before || before->view != input) {
        return axes ? std::optional(ReadOrder{shape, *axes}) : std::nullopt;
    }
    // Slices, pads and shifts keep the order.
    ReadOrder after{shape, before->order};
    for (size_t& axis : after.order) {
        axis = axes ? (*axes)[axis] : axis;
    }
    return after;
}

/// Of the group's result, if a permutation lies on the way to it.
std::optional<ReadOrder> read_order(const FusedGroup& group) {
    std::vector<std::optional<ReadOrder>> orders(group.arrays.size());
    for (int k = 0; k < group.size(); ++k) {
        const FusedArray& array = group[k];
        for (const int input : array.inputs) {
            if (!orders[k] && array.point->form == CLW_POINT_GATHER) {
                orders[k] = gathered_order(array, group[input].type.shape, orders[input]);
            } else if (!orders[k] && group[input].type.count() == array.type.count()) {
                orders[k] = orders[input];
            }
        }
    }
    return orders[group.inputs[0]];
}

/// Without axes of length 1, and with neighbours in both orders as one axis.
ReadOrder with_fewest_axes(ReadOrder reads) {
    for (size_t axis = reads.view.size(); axis-- > 0;) {
        if (reads.view[axis] == 1) {
            reads.view.erase(reads.view.begin() + static_cast<ptrdiff_t>(axis));
            std::erase(reads.order, axis);
            for (size_t& other : reads.order) {
                other -= other > axis ? 1 : 0;
            }
        }
    }
    const auto pair =
        std::ranges::adjacent_find(reads.order, [](size_t a, size_t b) { return a + 1 == b; });
    if (pair == reads.order.end()) {
        return reads;
    }
    reads.view[*pair] *= std::exchange(reads.view[*pair + 1], 1);
    return with_fewest_axes(std::move(reads));
}

/// A box of at most `most` elements, whose runs in memory are about as long on both sides.
Shape box_sides(const ReadOrder& reads, int64_t most) {
    const Shape& view = reads.view;
    Shape sides(view.size(), 1);
    // The length of a run in that order, and the axis that would lengthen it.
    const auto run_of = [&](const AxisList& order) {
        size_t k = order.size() - 1;
        int64_t run = sides[order[k]];
        while (k > 0 && sides[order[k]] == view[order[k]]) {
            run *= sides[order[--k]];
        }
        return std::pair(run, order[k]);
    };
    while (sides != view) {
        const size_t axis =
            std::min(run_of(axes_in_order(view.size())), run_of(reads.order), [](auto a, auto b) {
                return a.first < b.first;
            }).second;
        const int64_t longer = std::min(2 * sides[axis], view[axis]);
        if (element_count(sides) / sides[axis] * longer > most) {
            break;
        }
        sides[axis] = longer;
    }
    // Along a short axis, equal boxes waste less than full ones and a sliver.
    for (size_t axis = 0; axis < view.size(); ++axis) {
        if (const int64_t boxes = ceil_div(view[axis], sides[axis]); boxes <= 4) {
            sides[axis] = ceil_div(view[axis], boxes);
        }
    }
    return sides;
}

/// How many elements of a box pass for one step on each axis, if it is walked in that order.
Shape box_steps(const Shape& sides, const AxisList& order) {
    Shape steps(sides.size());
    int64_t step = 1;
    for (size_t k = order.size(); k-- > 0;) {
        steps[order[k]] = step;
        step *= sides[order[k]];
    }
    return steps;
}

/// Local memory holds a box in the result's order. The axis on which the loads first leave that
/// order gets a pitch of an odd number of runs, which spreads them over the banks.
Shape box_pitches(const Shape& sides, const AxisList& order) {
    const bool keeps_last = order.back() == order.size() - 1;
    const size_t crossing = order[order.size() - (keeps_last ? 2 : 1)];
    const int64_t run = keeps_last ? sides.back() : 1;
    Shape pitches(sides.size());
    int64_t pitch = 1;
    for (size_t axis = sides.size(); axis-- > 0;) {
        pitches[axis] = axis == crossing ? (pitch / run | 1) * run : pitch;
        pitch = pitches[axis] * sides[axis];
    }
    return pitches;
}

} // namespace

std::optional<GeneratedKernel> tiled_points_kernel(const FusedGroup& group, const Device& device) {
    constexpr int64_t long_run_bytes = 128;
    const auto found = read_order(group);
    // Only `points_kernel` can run a loop's steps.
    if (device.kind == CLW_DEVICE_CPU || !found || !group.feedback.empty()) {
        return std::nullopt;
    }
    const ReadOrder reads = with_fewest_axes(*found);
    const Shape& view = reads.view;
    const Dtype dtype = group[group.outputs[0]].type.dtype;
    const int64_t items = std::min<int64_t>(512, device.max_group_size);
    // An item holds up to 16 elements or 64 bytes, and padding takes up to half as much again.
    const int64_t most = std::min(items * std::min<int64_t>(16, 64 / size_of(dtype)),
                                  device.local_bytes / 2 / size_of(dtype));
    if (view.size() < 2 || most < 1 ||
        (reads.order.back() == view.size() - 1 && view.back() * size_of(dtype) >= long_run_bytes)) {
        return std::nullopt;
    }
    const Shape sides = box_sides(reads, most);
    const Shape pitches = box_pitches(sides, reads.order);
    int64_t boxes = 1;
    std::vector<std::string> coordinates;
    for (size_t axis = 0; axis < view.size(); ++axis) {
        boxes *= ceil_div(view[axis], sides[axis]);
        coordinates.push_back(cat("element.at[", axis, ']'));
    }
    const auto source = fill_template(
        kernels::points_tiled, {{"rank", std::ssize(view)},
                                {"group", items},
                                {"type", dtype},
                                {"other_lengths", join(Shape(view.begin() + 1, view.end()))},
                                {"sides", join(sides)},
                                {"elements", element_count(sides)},
                                {"load_steps", join(box_steps(sides, reads.order))},
                                {"store_steps", join(box_steps(sides, axes_in_order(view.size())))},
                                {"pitches", join(pitches)},
                                {"places", pitches[0] * sides[0]},
                                {"coordinates", join(coordinates)}});
    return GeneratedKernel{{"points", source, {items}, {load_hook(0, view), store_hook(0, view)}},
                           boxes,
                           {view[0]},
                           cat("permutes boxes of ", shape_text(sides), " in local memory")};
}

} // namespace clweave
