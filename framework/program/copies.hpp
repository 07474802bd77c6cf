// Maps whose chunks copy regions of one array, and compute nothing.
#pragma once

#include "program/program.hpp"

namespace clweave {

/// A phase that only reshapes an array need not pass through a device, unless its results could
/// stay there. On several ranks, one that reshapes a source is cut as `exchange_map` would.
void copy_reshapes_on_the_host(Schedule& schedule, const FormedGraph& graph,
                               const Planning& planning);

/// Where it can, each rank reads just the band that its own chunks will need.
Map exchange_map(const Graph& graph, const Exchange& exchange, const ArrayType& type,
                 const Planning& planning);

/// Whether every rank may write its own regions of the sink's input; see clw_placement.
bool offers_placement(const Graph& graph, const Node& sink);

/// Its chunks are contiguous, for a sink's file.
Map writing_map(const Graph& graph, ArrayId array, const ArrayType& type, const Planning& planning);

} // namespace clweave
