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

template <class Number, class Multiply>
Number binary_power(Number one, Number base, uint64_t exponent, Multiply multiply) {
    Number result = one;
    for (; exponent != 0; exponent /= 2) {
        const std::array factors{one, base};
        result = multiply(result, factors[exponent % 2]);
        base = multiply(base, base);
    }
    return result;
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
    return ring() == Ring::wrapping ? low_word(a * b) : multiply_narrow(low_word(a), low_word(b));
}

uint64_t Modulus::multiply_narrow(uint64_t a, uint64_t b) const {
    const Wide whole = Wide{a} * b;
    const uint64_t quotient = low_word(whole) * low_word(inverse_);
    const uint64_t excess = high_word(Wide{quotient} * low_word(value_));
    return high_word(whole) - excess + (high_word(whole) < excess ? low_word(value_) : 0);
}

Wide Modulus::power(Wide base, uint64_t exponent) const {
    // An array takes several powers for each element, so the common ring gets its own loop.
    if (ring() == Ring::narrow) {
        return binary_power(low_word(one_), low_word(base), exponent,
                            [this](uint64_t a, uint64_t b) { return multiply_narrow(a, b); });
    }
    return binary_power(one_, base, exponent, [this](Wide a, Wide b) { return multiply(a, b); });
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
Wide Modulus::product(std::span<const Wide> factors) const {
    Wide result = 1;
    for (const Wide factor : factors) {
        result = product(factor, result);
    }
    return result;
}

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
    constexpr uint64_t least_to_fool_four_bases = 3215031751;
    const Modulus modulus(n);
    return std::all_of(bases.begin(),
                       n < least_to_fool_four_bases ? bases.begin() + 4 : bases.end(),
                       [&](uint64_t base) { return is_strong_probable_prime(modulus, base); });
}

} // namespace clweave::wilson
