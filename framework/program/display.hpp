// A plan as people read it.
#pragma once

#include "graph/listing.hpp"
#include "schedule/schedule.hpp"

namespace clweave {

/// Each step, with its method and why its results go through memory.
std::string steps_text(const Plan& plan);

/// For Graphviz: a cluster for each fused group.
std::string dot_text(const Plan& plan);

/// How a phase is cut, and where its results go.
std::string phase_text(const Schedule& schedule, size_t number);

} // namespace clweave
