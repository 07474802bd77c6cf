#include "modulus.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace clweave::wilson {
namespace {

Wide high_half(Wide a, Wide b) {
    const Wide low = Wide{low_word(a)} * low_word(b);
    const Wide cross = Wide{low_word(a)} * high_word(b) + high_word(low);
    const Wide middle = Wide{high_word(a)} * low_word(b) + low_word(cross);
    return Wide{high_word(a)} * high_word(b) + high_word(cross) + high_word(middle);
}

Wide gcd(Wide a, Wide b) {
    while (b != 0) {
        a = std::exchange(b, a % b);
    }
    return a;
}

bool is_strong_probable_prime(const Modulus& n, uint64_t base) {
    const uint64_t even = low_word(n.value()) - 1;
    const int twos = std::countr_zero(even);
    Wide power = n.power(n.to_form(base), even >> twos);
    bool passes = power == n.one();
    for (int k = 0; k < twos && !passes; ++k) {
        passes = power == n.negate(n.one());
        power = n.multiply(power, power);
    }
    return passes;
}

} // namespace

Modulus::Modulus(Wide value) : value_(value), inverse_(value), one_(1) {
    if (ring() == Ring::wrapping) {
        return;
    }
    // An odd number is its own inverse to 3 bits, and each of Newton's steps doubles them.
    for (int bits = 3; bits < 128; bits *= 2) {
        inverse_ *= 2 - value * inverse_;
    }
    one_ = (ring() == Ring::narrow ? two_to_64 - value : -value) % value;
}

Wide Modulus::multiply(Wide a, Wide b) const {
    if (ring() == Ring::wide) {
        return subtract(high_half(a, b), high_half(a * b * inverse_, value_));
    }
    const Wide whole = Wide{low_word(a)} * low_word(b);
    if (ring() == Ring::wrapping) {
        return low_word(whole);
    }
    const uint64_t quotient = low_word(whole) * low_word(inverse_);
    return subtract(high_word(whole), high_word(Wide{quotient} * low_word(value_)));
}

Wide Modulus::power(Wide base, uint64_t exponent) const {
    Wide result = one_;
    for (; exponent != 0; exponent /= 2) {
        result = exponent % 2 != 0 ? multiply(result, base) : result;
        base = multiply(base, base);
    }
    return result;
}

Wide Modulus::to_form(Wide a) const {
    a = a < value_ ? a : a % value_;
    if (ring() != Ring::wide) {
        return a * one_ % value_;
    }
    const Wide two = subtract(one_, negate(one_));
    return multiply(a, power(two, 128));
}

// Euclid's algorithm. The cofactors alternate in sign, so only their sizes are kept.
Wide Modulus::invert(Wide a) const {
    Wide remainder = value_;
    Wide cofactor = 0;
    Wide next_cofactor = 1;
    bool negative = true;
    for (a %= value_; a != 0; negative = !negative) {
        cofactor = std::exchange(next_cofactor, cofactor + remainder / a * next_cofactor);
        remainder = std::exchange(a, remainder % a);
    }
    return negative ? negate(cofactor) : cofactor;
}

int bit_length(Wide a) {
    return high_word(a) != 0 ? 128 - std::countl_zero(high_word(a))
                             : 64 - std::countl_zero(low_word(a));
}

Wide coprime_part(Wide a, Wide b) {
    for (Wide common = gcd(a, b); common != 1; common = gcd(a, common)) {
        a /= common;
    }
    return a;
}

bool passes_miller_rabin(uint64_t n) {
    constexpr std::array<uint64_t, 12> bases{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    if (n <= bases.back() || n % 2 == 0) {
        return std::ranges::binary_search(bases, n);
    }
    const Modulus modulus(n);
    return std::ranges::all_of(
        bases, [&](uint64_t base) { return is_strong_probable_prime(modulus, base); });
}

} // namespace clweave::wilson
