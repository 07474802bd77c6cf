// A recursive filter as the kernels see it, and the host's work on its coefficients.
#pragma once

#include "filters.hpp"

namespace clweave::filters {

/// A row is cut into runs, which are the nodes of level 0 of a tree.
inline constexpr int64_t run_length = 512;
inline constexpr int64_t node_children = 16;
inline constexpr int64_t tree_levels = 8;

/// The samples in a node of this level.
inline int64_t node_length(int64_t level) {
    return level == 0 ? run_length : node_children * node_length(level - 1);
}

/// The most states that are carried from run to run, which costs their square.
inline constexpr int64_t most_carried_states = 24;

/// Sections of one order, each of which filters the result of the one before. The filter's array
/// has each section's b and negated a, and then a matrix for each level; see carry.cl.
struct Cascade {
    int64_t sections;
    int64_t order;

    [[nodiscard]] int64_t states() const { return sections * order; }
    [[nodiscard]] bool can_be_carried() const { return states() <= most_carried_states; }

    [[nodiscard]] int64_t matrix_at(int64_t level) const {
        return sections * 2 * (order + 1) + level * 2 * states() * states();
    }
};

/// What the private operation `cascade` gives.
struct CascadeArrays {
    Cascade cascade;
    Array filter;
    Array steady; ///< the states after a long input of ones
};

/// From {sos} or from {b, a}.
CascadeArrays add_cascade(Subgraph& graph, const std::vector<Array>& coefficients);

void add_cascade_operation(Plugin& plugin);

} // namespace clweave::filters
