// The choices that shape a plan, which `clweave tune` can vary.
#pragma once

#include "plan/transform.hpp"

namespace fft {

/// How a GPU's rows move between memory and the work-items' registers.
enum class Staging : uint8_t { automatic, direct, through_local_memory };

/// Where a GPU's twiddle factors come from.
enum class Twiddles : uint8_t { mostly_products, all_from_table };

/// How a GPU runs a transform of two passes. One launch hands the data over through a ring.
enum class Launches : uint8_t { automatic, one_for_each_pass, one_for_both };

/// An empty number leaves the matter to the planner.
struct Settings {
    std::optional<int64_t> most_points;   ///< that a work-item holds; on a CPU, the largest radix
    std::optional<int64_t> group_size;    ///< work-items in a work-group of rows
    std::optional<int64_t> segment_bytes; ///< that a tile of columns has side by side
    int64_t least_passes = 1;
    Staging staging = Staging::automatic;
    Twiddles twiddles = Twiddles::mostly_products;
    Launches launches = Launches::automatic;
    bool writes_ring_back = false; ///< to memory after use, where the cache could just drop it
    std::optional<int64_t> ring_lag_bytes;   ///< by which the second pass follows the first's block
    std::optional<int64_t> ring_slack_bytes; ///< of the ring beyond what the passes must have
    /// Lower where the stack is small, and no part of a tuning; see stack.hpp.
    int64_t cpu_tile_bytes = 512 << 10;
};

/// Reads a stored choice such as "points=16,threads=256"; docs/fft.md lists the names. It skips
/// what it does not understand, since the choice may be another version's.
Settings parse_settings(std::string_view choice);

std::string tuning_key(const Transform& transform);

} // namespace fft
