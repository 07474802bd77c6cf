// When a lane's kernels ran.
#pragma once

#include "run/step_queue.hpp"

namespace clweave {

/// The start and end of each launch of all runs in turn, in milliseconds on the host's clock.
/// All were queued after `began`, and had ended just before `finished`.
std::vector<std::pair<double, double>> launch_times(const std::vector<std::vector<Launch>>& runs,
                                                    double began, double finished);

} // namespace clweave
