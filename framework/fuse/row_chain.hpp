// Finding a layout on which several row stages agree.
#pragma once

#include "fuse/forms.hpp"

namespace clweave {

struct RowChain {
    int32_t lanes = 0;
    std::map<NodeId, std::shared_ptr<const Row>> rows;
    std::string refusal; ///< why the stages cannot chain; empty if they can
};

/// What a row keeps on chip beside the running stage's own data.
struct Kept {
    int64_t held_bytes = 0;    ///< in registers, such as a fold's totals
    int64_t carried_bytes = 0; ///< for an overlap, in registers or in local memory
};

RowChain negotiate_rows(const FormedGraph& graph, const std::vector<NodeId>& stages,
                        const Kept& kept, bool in_loop = false);

/// Why the chain would be slower than its stages apart, or would not fit the device; or "".
std::string check_resources(const FormedGraph& graph, const RowChain& chain, const Kept& kept);

/// Whether the stage reduces each of a few long rows, which are likely a recording's channels.
bool reduces_a_signal(const FormedGraph& graph, NodeId stage);

} // namespace clweave
