// The stages that every recursive filter stands for.
#pragma once

#include "recursive/cascade.hpp"

namespace clweave::filters {

/// Where and how a filter runs.
struct Recurrence {
    size_t axis;
    Dtype dtype;                ///< of the result
    bool starts_steady = false; ///< as if the first sample had always been there; else from zeros
};

Array add_recurrence(Subgraph& graph, Array x, const CascadeArrays& filter, const Recurrence& how);

/// Second-order sections, in as few cascades as can be carried.
std::vector<CascadeArrays> add_sections(Subgraph& graph, Array sos);

/// Filters with each in turn. What passes between them is in double precision.
Array add_recurrences(Subgraph& graph, Array x, const std::vector<CascadeArrays>& filters,
                      const Recurrence& how);

void add_recurrence_operations(Plugin& plugin);

} // namespace clweave::filters
