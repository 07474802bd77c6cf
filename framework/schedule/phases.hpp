// Choosing the arrays that are stored between phases, and the phases that follow from them.
#pragma once

#include "schedule/schedule.hpp"

namespace clweave {

/// The chunker's graph in phases, whose tiles rest on estimates; see fit_schedule.
std::vector<Phase> cut_into_phases(const Chunker& chunker, const CutOptions& options);

} // namespace clweave
