// The private operations that find_peaks expands to.
#pragma once

#include "rank.hpp"

namespace clweave::ranks {

void add_peak_stages(Plugin& plugin);

} // namespace clweave::ranks
