// The choices that shape a plan, which `clweave tune` can vary.
#pragma once

#include "transform.hpp"

namespace fft {

/// A choice is text such as "points=16,threads=256". Zero leaves a matter to the planner.
struct Settings {
    int64_t points = 0;  ///< the most that a work-item holds; on a CPU, the largest radix
    int64_t threads = 0; ///< in a work-group of rows
    int64_t segment = 0; ///< bytes that a tile of columns has side by side
    int64_t passes = 0;
    int64_t staged = 0;   ///< 1: rows go straight to registers; 2: through local memory
    int64_t powers = 0;   ///< 1: all twiddles come from a table; 2: most are products
    int64_t together = 0; ///< 1: two passes are two launches; 2: one
    int64_t discard = 0;  ///< 1: the ring is written back to memory after use
    int64_t lag = 0;      ///< KiB by which the second pass follows the first's block
    int64_t slack = 0;    ///< KiB of the ring beyond what the passes must have
};

inline int64_t set_or(int64_t setting, int64_t fallback) {
    return setting != 0 ? setting : fallback;
}

/// Skips what it does not understand, since a stored choice may be another version's.
Settings parse_settings(std::string_view choice);

std::string tuning_key(const Transform& transform);

} // namespace fft
