// Factorising lengths, and choosing a transform's radices.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace fft {

using Factors = std::vector<int64_t>;

/// The largest prime with a butterfly of its own. Other lengths go by Bluestein's method.
inline constexpr int64_t largest_prime_radix = 31;

/// The prime factors, smallest first, if none is above `largest_prime_radix`.
std::optional<Factors> small_factors(int64_t n);

inline bool is_smooth(int64_t n) { return small_factors(n).has_value(); }

/// The nearest powers of two at or below, and at or above.
int64_t power_below(int64_t n);
int64_t power_above(int64_t n);

/// Of a smooth number, in order.
Factors divisors(int64_t n);

/// The numbers from `least` to the next power of two with no prime factor above 7, in order.
Factors round_lengths(int64_t least);

/// The most even split of a smooth number into `count` factors, smallest first.
Factors even_split(int64_t n, int64_t count);

/// How a GPU's work-items share one transform.
struct Schedule {
    Factors radices;
    int64_t lanes = 1;
    int64_t slots = 1; ///< the most points that a lane holds
    double cost = 0;   ///< instructions, roughly, for all lanes together
};

struct ScheduleLimits {
    int64_t points; ///< the slots to aim for
    int64_t most_lanes;
    int64_t lanes = 0; ///< if the count is fixed
};

/// The cheapest schedule of a smooth length whose first radices multiply to `lines`.
Schedule gpu_schedule(int64_t n, const ScheduleLimits& limits, int64_t lines);

/// Radices of at most `largest`, primes aside. The first is at least `first` where it can be.
Factors cpu_radices(int64_t n, int64_t largest, int64_t first);

} // namespace fft
