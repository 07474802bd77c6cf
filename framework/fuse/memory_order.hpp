// How an array lies in memory when a permutation of axes is fused into the kernel that uses it.
#pragma once

#include "fuse/fusion.hpp"

namespace clweave {

using AxisList = std::vector<size_t>;

/// An array reshaped to `view`, whose axes in `order` take ever shorter steps through the memory
/// behind it. No result is wrong if that is untrue.
struct MemoryOrder {
    Shape view;
    AxisList order;

    bool operator==(const MemoryOrder&) const = default;
};

AxisList axes_in_order(size_t rank);

/// Of a point's result, if the point or those computed inside it permute axes.
std::optional<MemoryOrder> read_order(const FormedGraph& graph, const Fusion& fusion, NodeId point);

/// Orders of one view, without its axes of length 1, and with axes that are neighbours in the view
/// and in every order joined.
std::vector<MemoryOrder> with_fewest_axes(std::vector<MemoryOrder> orders);

/// Whether a point holds a permutation that the group's kernel would take element by element, so
/// that a kernel of its own is faster.
bool is_faster_apart(const FormedGraph& graph, const Fusion& fusion, NodeId point,
                     const Group& group);

/// Of each input and then each output of a group's root. There are none in a stream.
std::vector<MemoryRun> memory_runs(const FormedGraph& graph, const Fusion& fusion, NodeId root);

} // namespace clweave
