// When a lane's kernels ran.
#pragma once

#include "run/command_queue.hpp"
#include "run/measurements.hpp"

namespace clweave {

/// The times and counts of a plan that has just finished its `runs`, each of `passes` passes over
/// the commands. All were queued after `began`. Spans go to the trace's lane `lane`, if there is
/// one.
Measurements measure_launches(const Plan& plan, const std::vector<Launches>& runs, int64_t passes,
                              double began, const std::string& lane);

} // namespace clweave
