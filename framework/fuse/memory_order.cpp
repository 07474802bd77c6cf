#include "fuse/memory_order.hpp"

#include <numeric>

namespace clweave {
namespace {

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

AxisList inverse(const AxisList& axes) {
    AxisList back = axes_in_order(axes.size());
    std::ranges::sort(back, {}, [&](size_t axis) { return axes[axis]; });
    return back;
}

/// The order of `near` at one end of a point, from that of `far` at the end towards the memory.
std::optional<MemoryOrder> order_across(const Point& point, const Shape& near, const Shape& far,
                                        const std::optional<MemoryOrder>& known, bool reads) {
    if (point.form != CLW_POINT_GATHER) {
        return element_count(near) == element_count(far) ? known : std::nullopt;
    }
    if (near.size() != far.size()) {
        return std::nullopt;
    }
    auto axes = permuted_axes(point, near.size());
    if (axes && !reads) {
        axes = inverse(*axes);
    }
    if (!known || known->view != far) {
        return axes ? std::optional(MemoryOrder{near, *axes}) : std::nullopt;
    }
    // Slices, pads and shifts keep the order.
    MemoryOrder found{near, known->order};
    for (size_t& axis : found.order) {
        axis = axes ? (*axes)[axis] : axis;
    }
    return found;
}

std::optional<MemoryOrder> pulled_order(const FormedGraph& graph, const Fusion& fusion,
                                        ArrayId array) {
    const NodeId producer = graph.producer[array];
    return graph.forms[producer].kind == Form::point && !fusion.group_of.contains(producer)
               ? read_order(graph, fusion, producer)
               : std::nullopt;
}

std::optional<MemoryOrder> write_order(const FormedGraph& graph, const Group& group,
                                       ArrayId array) {
    for (const NodeId reader : graph.consumers[array]) {
        if (graph.forms[reader].as_point && std::ranges::count(group.members, reader) != 0) {
            const ArrayId result = graph.node(reader).outputs[0];
            if (auto found = order_across(*graph.forms[reader].as_point, graph.type(array).shape,
                                          graph.type(result).shape,
                                          write_order(graph, group, result), false)) {
                return found;
            }
        }
    }
    return std::nullopt;
}

MemoryRun run_of(const std::optional<MemoryOrder>& found) {
    if (!found || element_count(found->view) < 2) {
        return {};
    }
    const auto [view, order] = with_fewest_axes({*found})[0];
    const int64_t step = element_count(view, order.back() + 1);
    return step > 1 ? MemoryRun{step, view[order.back()]} : MemoryRun{};
}

void drop_axis(MemoryOrder& from, size_t axis) {
    from.view.erase(from.view.begin() + static_cast<ptrdiff_t>(axis));
    std::erase(from.order, axis);
    for (size_t& other : from.order) {
        other -= other > axis ? 1 : 0;
    }
}

} // namespace

AxisList axes_in_order(size_t rank) {
    AxisList axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

std::optional<MemoryOrder> read_order(const FormedGraph& graph, const Fusion& fusion,
                                      NodeId point) {
    const Node& node = graph.node(point);
    for (const ArrayId input : node.inputs) {
        if (auto found =
                order_across(*graph.forms[point].as_point, graph.type(node.outputs[0]).shape,
                             graph.type(input).shape, pulled_order(graph, fusion, input), true)) {
            return found;
        }
    }
    return std::nullopt;
}

std::vector<MemoryOrder> with_fewest_axes(std::vector<MemoryOrder> orders) {
    for (size_t axis = orders[0].view.size(); axis-- > 0;) {
        for (MemoryOrder& each : orders) {
            if (each.view[axis] == 1) {
                drop_axis(each, axis);
            }
        }
    }
    for (size_t axis = orders[0].view.size(); axis-- > 1;) {
        if (std::ranges::all_of(orders, [&](const MemoryOrder& each) {
                return std::ranges::find(each.order, axis) -
                           std::ranges::find(each.order, axis - 1) ==
                       1;
            })) {
            for (MemoryOrder& each : orders) {
                each.view[axis - 1] *= each.view[axis];
                drop_axis(each, axis);
            }
        }
    }
    return orders;
}

bool is_faster_apart(const FormedGraph& graph, const Fusion& fusion, NodeId point,
                     const Group& group) {
    // The array's size has no say, so that short and long files take the same programs.
    constexpr int64_t sector_bytes = 32;
    const ArrayType type = graph.type(graph.node(point).outputs[0]);
    return graph.device.kind != CLW_DEVICE_CPU &&
           (group.chain.lanes > 0 || graph.forms[group.members[0]].hooks.in_order) &&
           run_of(read_order(graph, fusion, point)).length * size_of(type.dtype) >= sector_bytes;
}

std::vector<MemoryRun> memory_runs(const FormedGraph& graph, const Fusion& fusion, NodeId root) {
    // A stream's sums must round alike in windows of any length.
    if (graph.node(root).streamed) {
        return {};
    }
    std::vector<MemoryRun> runs;
    for (const ArrayId input : graph.node(root).inputs) {
        runs.push_back(run_of(pulled_order(graph, fusion, input)));
    }
    for (const ArrayId output : graph.node(root).outputs) {
        runs.push_back(run_of(write_order(graph, fusion.groups[fusion.group_of.at(root)], output)));
    }
    return runs;
}

} // namespace clweave
