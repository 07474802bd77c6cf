// A few factorials on many devices, or with checkpoints. Each element gets a fixed number of slots.
// One private stage fills the slots with the products of ranges, and a second multiplies those.
#pragma once

#include "ports.hpp"

#include <clweave/sdk/plugin.hpp>

namespace clweave::wilson {

/// Adds the two private operations for the operation `name`, whose outputs they share.
void add_range_operations(Plugin& plugin, const std::string& name, const Recipe& recipe,
                          const std::vector<std::string>& outputs, Outputs (*infer)(const Stage&));

/// Leaves the stage alone if it has enough elements to cut, or nothing gains from a cut.
void expand_into_ranges(const Stage& stage, Subgraph& graph, const std::string& name);

} // namespace clweave::wilson
