// The two passes of fusion, and what they share.
#pragma once

#include "fuse/fusion.hpp"

namespace clweave {

/// From the sources on, each node joins the kernel that makes one of its inputs if it can. A
/// compute node that cannot starts a group, and a point that cannot is left loose. The points in
/// `apart_from_rows` are refused where they would broadcast along a row.
Fusion join_producers(const FormedGraph& graph, const FusionOptions& options,
                      const std::set<NodeId>& apart_from_rows);

/// From the sinks back, each loose point goes to memory or is computed wherever it is read.
void place_loose_points(const FormedGraph& graph, const FusionOptions& options, Fusion& fusion);

void start_group(const FormedGraph& graph, NodeId root, Fusion& fusion);

/// Why a node can share no kernel, or "".
std::string isolation(const FormedGraph& graph, const FusionOptions& options, NodeId id);

/// Such a point must see every element, so it fuses only into a reduction that reads them all.
bool can_fail(const FormedGraph& graph, NodeId id);

/// `array`, and the later arrays that cannot be computed without every element of it, as far as
/// value points, reshapes and reductions lead.
std::vector<ArrayId> arrays_needing_all_of(const FormedGraph& graph, ArrayId array);

/// "stage 3 (rfft)": the user's name for a node, which may be one part of that stage.
inline std::string stage_title(const FormedGraph& graph, NodeId id) {
    return graph.node(id).origin->title();
}

} // namespace clweave
