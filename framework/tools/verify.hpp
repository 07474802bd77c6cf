// Checking a run against the same job, unfused and in double precision.
#pragma once

#include "run/job.hpp"

namespace clweave {

inline constexpr double verify_tolerance = 1e-4;

/// What the first run must want: the sinks' inputs, and the count of steps of each loop.
std::set<ArrayId> arrays_to_verify(const Graph& graph);

/// Runs `graph` again with no sinks, and compares each sink's inputs with the first run's
/// `results`. Returns a line for each comparison and for each stage that stayed in single
/// precision, and fails at the first sink whose input is off.
std::string verify_job(const Graph& graph, const std::map<ArrayId, HostArray>& results,
                       const std::shared_ptr<Worker>& worker);

} // namespace clweave
