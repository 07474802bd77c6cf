// Deciding which stages share a kernel.
#pragma once

#include "fuse/row_chain.hpp"

namespace clweave {

struct FusionOptions {
    bool enabled = true;
    std::set<StageNumber> apart; ///< the stages whose fused kernel did not build
    bool in_loop = false; ///< the graph is a loop's body, so each launch recurs at every step
};

/// A compute node, or a point that goes to memory, with the nodes that follow it in its kernels.
struct Group {
    std::vector<NodeId> members;       ///< the root first
    std::map<ArrayId, ArrayId> frames; ///< of the members' outputs; see FusedArray::frame
    RowChain chain;                    ///< no lanes unless the host writes a kernel of rows
    std::optional<NodeId> second;      ///< the member that runs as a pair with the root
};

/// A point that is in no group is computed inside each kernel that reads it.
struct Fusion {
    std::vector<Group> groups;
    std::map<NodeId, size_t> group_of;
    std::map<ArrayId, std::string> reasons; ///< why an array goes through memory
};

Fusion fuse(const FormedGraph& graph, const FusionOptions& options);

} // namespace clweave
