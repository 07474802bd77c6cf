#include "kernel/tiled_points.hpp"

#include "core/template.hpp"
#include "kernel/lengths.hpp"
#include "kernel/stage_code.hpp"
#include "kernels.hpp"

namespace clweave {
namespace {

constexpr int64_t long_run_bytes = 128;
constexpr size_t most_staged = 4;

bool is_elementwise(const FusedArray& array) {
    return array.role == FusedArray::pulled && array.point->form != CLW_POINT_GATHER;
}

/// Whether all that the array takes from memory, element for element, lies in that order.
bool reads_only_in(const FusedGroup& group, int k, const MemoryOrder& order) {
    if (!is_elementwise(group[k])) {
        return group[k].order == order;
    }
    return std::ranges::all_of(group[k].inputs, [&](int input) {
        return group[input].type.count() != group[k].type.count() ||
               reads_only_in(group, input, order);
    });
}

/// Whether loads in the result's order would take short runs.
bool is_scattered(const FusedArray& array) {
    const auto [view, order] = with_fewest_axes({array.order.value()})[0];
    return view.size() > 1 && (order.back() + 1 != view.size() ||
                               view.back() * size_of(array.type.dtype) < long_run_bytes);
}

/// The largest parts of an array's expression that each read memory in one permuted order.
void find_staged(const FusedGroup& group, int k, std::vector<int>& staged) {
    const FusedArray& array = group[k];
    if (!array.order || std::ranges::count(staged, k) != 0) {
        return;
    }
    if (!reads_only_in(group, k, *array.order)) {
        for (const int input : array.inputs) {
            if (group[input].type.count() == array.type.count()) {
                find_staged(group, input, staged);
            }
        }
    } else if (is_scattered(array) && staged.size() < most_staged &&
               (staged.empty() || group[staged[0]].order.value().view == array.order->view)) {
        staged.push_back(k);
    }
}

/// A box of at most `most` elements, whose runs in memory are about as long in every order.
Shape box_sides(const std::vector<MemoryOrder>& reads, int64_t most) {
    const Shape& view = reads[0].view;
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
        auto shortest = run_of(axes_in_order(view.size()));
        for (const MemoryOrder& each : reads) {
            shortest = run_of(each.order).first < shortest.first ? run_of(each.order) : shortest;
        }
        const size_t axis = shortest.second;
        const int64_t longer = std::min(2 * sides[axis], view[axis]);
        if (element_count(sides) / sides[axis] * longer > most) {
            break;
        }
        sides[axis] = longer;
    }
    // Along a short axis, equal boxes waste less than full ones and a sliver. A small result's last
    // axis is likely a short recording's, which should not need a program of its own.
    const size_t fitted = view.size() - (element_count(view) < 1 << 20 ? 1 : 0);
    for (size_t axis = 0; axis < fitted; ++axis) {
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

std::string staging_text(const FusedArray& array, const std::string& tile, const Shape& sides,
                         const AxisList& order, const std::string& value) {
    const Shape pitches = box_pitches(sides, order);
    return fill_template(kernels::points_staged, {{"tile", tile},
                                                  {"type", array.type.dtype},
                                                  {"places", pitches[0] * sides[0]},
                                                  {"steps", join(box_steps(sides, order))},
                                                  {"pitches", join(pitches)},
                                                  {"value", value}});
}

std::string tiled_source(const FusedGroup& group, const std::vector<int>& staged,
                         const std::vector<MemoryOrder>& orders, const Shape& sides,
                         int64_t items) {
    const Shape& view = orders[0].view;
    std::vector<std::string> coordinates;
    std::string other_lengths;
    for (size_t axis = 0; axis < view.size(); ++axis) {
        coordinates.push_back(cat("element.at[", axis, ']'));
        other_lengths += axis > 0 ? ", " + host_length(view[axis]) : "";
    }
    const Position at = Position::at(view, coordinates);
    ElementWriter loads(group, at, [](int) { return false; });
    ElementWriter results(group, at, [&](int k) { return is_elementwise(group[k]); });
    std::string staging;
    for (size_t n = 0; n < staged.size(); ++n) {
        const auto tile = cat("tile", n);
        staging +=
            staging_text(group[staged[n]], tile, sides, orders[n].order, loads.value(staged[n]));
        results.bind(staged[n], cat(tile, "[place_of(&element, ", tile, "_pitches)]"));
    }
    const auto result = results.value(group.inputs[0]);
    return fill_template(kernels::points_tiled,
                         {{"rank", std::ssize(view)},
                          {"group", items},
                          {"type", group[group.outputs[0]].type.dtype},
                          {"other_lengths", other_lengths},
                          {"sides", join(sides)},
                          {"elements", element_count(sides)},
                          {"steps", join(box_steps(sides, axes_in_order(view.size())))},
                          {"staging", staging},
                          {"statements", results.statements},
                          {"result", result},
                          {"coordinates", join(coordinates)}});
}

} // namespace

std::optional<GeneratedKernel> tiled_points_kernel(const FusedGroup& group, const Device& device) {
    std::vector<int> staged;
    find_staged(group, group.inputs[0], staged);
    // Only `points_kernel` can run a loop's steps.
    if (device.kind == CLW_DEVICE_CPU || staged.empty() || !group.feedback.empty()) {
        return std::nullopt;
    }
    const Dtype dtype = group[group.outputs[0]].type.dtype;
    std::vector<MemoryOrder> orders;
    int64_t staged_bytes = 0;
    for (const int k : staged) {
        orders.push_back(group[k].order.value());
        staged_bytes += size_of(group[k].type.dtype);
    }
    orders = with_fewest_axes(std::move(orders));
    const Shape& view = orders[0].view;
    const int64_t items = std::min<int64_t>(256, device.max_group_size);
    // An item holds up to 16 elements or 128 bytes, and padding takes up to half as much again.
    const int64_t share = std::min<int64_t>(16, 128 / std::max(size_of(dtype), staged_bytes));
    const int64_t most = std::min(items * share, device.local_bytes / 2 / staged_bytes);
    if (most < 1) {
        return std::nullopt;
    }
    const Shape sides = box_sides(orders, most);
    int64_t boxes = 1;
    for (size_t axis = 0; axis < view.size(); ++axis) {
        boxes *= ceil_div(view[axis], sides[axis]);
    }
    return GeneratedKernel{{"points",
                            tiled_source(group, staged, orders, sides, items),
                            {items},
                            {store_hook(0, view)}},
                           boxes,
                           {view[0]},
                           cat("permutes boxes of ", shape_text(sides), " in local memory")};
}

} // namespace clweave
