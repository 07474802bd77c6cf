#include "emit/banks.hpp"

#include <algorithm>
#include <array>

namespace fft {
namespace {

// 32 banks of 4 bytes serve 128 bytes a cycle, to as many neighbouring work-items as that holds.
constexpr int64_t cycle_bytes = 128;
constexpr int64_t sampled_items = 128;

int64_t cycles(const Exchange& exchange, const FirstAccess& access, const Padding& padding) {
    const int64_t banks = cycle_bytes / exchange.value_bytes;
    const int64_t items = std::min(exchange.items, sampled_items);
    int64_t total = 0;
    for (int64_t first = 0; first < items; first += banks) {
        std::array<int64_t, 32> hits{};
        for (int64_t item = first; item < std::min(first + banks, items); ++item) {
            const auto [row, k] = access(item);
            ++hits.at((row * padding.stride + k + k / padding.block * padding.pad) % banks);
        }
        total += std::ranges::max(hits);
    }
    return total;
}

} // namespace

Padding choose_padding(const Exchange& exchange) {
    const int64_t banks = cycle_bytes / exchange.value_bytes;
    Padding best{exchange.block, 0, exchange.length};
    int64_t least = INT64_MAX;
    for (int64_t pad = 0; pad < banks; ++pad) {
        const int64_t used = exchange.length + (exchange.length - 1) / exchange.block * pad;
        for (int64_t stride = used; stride < used + banks && stride <= exchange.capacity;
             ++stride) {
            const Padding padding{exchange.block, pad, stride};
            const int64_t cost = cycles(exchange, exchange.write, padding) +
                                 cycles(exchange, exchange.read, padding);
            if (cost < least) {
                least = cost;
                best = padding;
            }
        }
    }
    return best;
}

} // namespace fft
