// Filtering forwards and then backwards, with the ends that scipy.signal.sosfiltfilt gives.
#pragma once

#include "filters.hpp"

namespace clweave::filters {

/// The samples that are added at each end. A section of the first order makes them 3 fewer.
constexpr int64_t longest_padding(int64_t sections) { return 3 * (2 * sections + 1); }

/// Refuses a signal that is no longer than its padding.
void check_length_to_pad(int64_t length, int64_t padding);

/// The stages of sosfiltfilt.
void expand_zero_phase(const Stage& stage, Subgraph& graph);

void add_zero_phase_operations(Plugin& plugin);

} // namespace clweave::filters
