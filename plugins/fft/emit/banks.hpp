// Padding local memory so that a warp's accesses fall in different banks.
#pragma once

#include <cstdint>
#include <functional>

namespace fft {

/// Element k of a row is at row * stride + k + k / block * pad.
struct Padding {
    int64_t block = 1;
    int64_t pad = 0;
    int64_t stride = 0;
};

/// The row and the element that a work-item touches first.
using FirstAccess = std::function<std::pair<int64_t, int64_t>(int64_t item)>;

struct Exchange {
    int64_t length;
    int64_t block;    ///< padding may follow each block of this many elements
    int64_t capacity; ///< the most that a row may take
    int64_t value_bytes;
    int64_t items;
    FirstAccess write;
    FirstAccess read;
};

/// Tries each pad and stride, and counts the cycles that the accesses would take.
Padding choose_padding(const Exchange& exchange);

} // namespace fft
