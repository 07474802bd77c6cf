// Finding a layout on which several row stages agree.
#pragma once

#include "fuse/forms.hpp"

namespace clweave {

struct RowChain {
    int32_t lanes = 0;
    std::map<NodeId, std::shared_ptr<const Row>> rows;
    std::string refusal; ///< why the stages cannot chain; empty if they can
};

/// `held_bytes` is what else a row keeps on chip, such as a fold's totals.
RowChain negotiate_rows(const FormedGraph& graph, const std::vector<NodeId>& stages,
                        int64_t held_bytes, bool in_loop = false);

/// Why the chain would be slower than its stages apart, or would not fit the device; or "".
std::string check_resources(const FormedGraph& graph, const RowChain& chain, int64_t held_bytes);

/// Whether the stage reduces each of a few long rows, which are likely a recording's channels.
bool reduces_a_signal(const FormedGraph& graph, NodeId stage);

} // namespace clweave
