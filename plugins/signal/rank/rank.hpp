// The filters that compare samples rather than add them, and find_peaks.
#pragma once

#include <clweave/sdk.hpp>

#include <bit>

namespace clweave::ranks {

void add_rank_filters(Plugin& plugin);

void add_medfilt(Plugin& plugin);
void add_maximum_filter(Plugin& plugin);
void add_find_peaks(Plugin& plugin);

inline constexpr DtypeSet ordered_types = all_types & ~complex_types;

constexpr int64_t power_from(int64_t n) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
}

/// For kernels whose work-items share nothing.
inline int64_t plain_group(const Device& device) {
    return std::min<int64_t>(device.kind == CLW_DEVICE_CPU ? 16 : 128, device.max_group_size);
}

/// The window's size along each axis of the input, from the option `size`.
Shape window_sizes(const Stage& stage);

/// A window needs half its size on either side.
Streaming window_stream(const Stage& stage);

} // namespace clweave::ranks
