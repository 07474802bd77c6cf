// Modular arithmetic on the host, in the form that the kernels use.
#pragma once

#include <cstdint>
#include <span>

namespace clweave::wilson {

__extension__ using Wide = unsigned __int128;

constexpr uint64_t low_word(Wide a) { return static_cast<uint64_t>(a); }
constexpr uint64_t high_word(Wide a) { return static_cast<uint64_t>(a >> 64); }

/// Each has a file ring_*.cl.
enum class Ring {
    wrapping, ///< the modulus 2^64; R = 1
    narrow,   ///< odd, below R = 2^64
    wide,     ///< odd, below R = 2^128
};

inline constexpr Wide two_to_64 = Wide{1} << 64;

constexpr Ring ring_of(Wide modulus) {
    if (modulus == two_to_64) {
        return Ring::wrapping;
    }
    return modulus < two_to_64 ? Ring::narrow : Ring::wide;
}

/// An odd modulus, or 2^64. The Montgomery form of a is a R. Kernels read this as stored_ring_t.
class Modulus {
  public:
    explicit Modulus(Wide value);

    [[nodiscard]] Wide value() const { return value_; }
    [[nodiscard]] Ring ring() const { return ring_of(value_); }
    /// 1 / value, modulo R.
    [[nodiscard]] Wide wrapping_inverse() const { return inverse_; }
    /// The form of 1, which is R.
    [[nodiscard]] Wide one() const { return one_; }

    /// a b / R. One factor must be reduced and the other below R.
    [[nodiscard]] Wide multiply(Wide a, Wide b) const;
    /// Takes and gives Montgomery forms.
    [[nodiscard]] Wide power(Wide base, uint64_t exponent) const;
    [[nodiscard]] Wide to_form(Wide a) const;
    [[nodiscard]] Wide from_form(Wide a) const { return multiply(a, 1); }

    /// a b, for plain numbers.
    [[nodiscard]] Wide product(Wide a, Wide b) const { return multiply(to_form(a), b); }
    [[nodiscard]] Wide product(std::span<const Wide> factors) const;
    [[nodiscard]] Wide negate(Wide a) const { return a == 0 ? 0 : value_ - a; }
    /// 1 / a, for a plain number that is coprime to the modulus.
    [[nodiscard]] Wide invert(Wide a) const;

  private:
    [[nodiscard]] uint64_t multiply_narrow(uint64_t a, uint64_t b) const;
    [[nodiscard]] Wide subtract(Wide a, Wide b) const { return a - b + (a < b ? value_ : 0); }

    Wide value_;
    Wide inverse_;
    Wide one_;
};

int bit_length(Wide a);

/// The largest divisor of `a` that is coprime to `b`.
Wide coprime_part(Wide a, Wide b);

/// Miller and Rabin's test, with bases that make it exact for 64 bits.
bool passes_miller_rabin(uint64_t n);

} // namespace clweave::wilson
