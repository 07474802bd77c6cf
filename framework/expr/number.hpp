// Arithmetic on constants, as Python does it: integers are exact.
#pragma once

#include <clweave/sdk/error.hpp>

#include <complex>
#include <optional>

namespace clweave {

__extension__ using Int128 = __int128;

struct Number {
    enum Kind { boolean, integer, real, complex };

    Kind kind = integer;
    /// Every bool and integer has this, and so has a real that is known to be whole, like 1e18.
    std::optional<Int128> whole = 0;
    std::complex<double> value;

    static Number of(bool flag) { return {boolean, flag ? 1 : 0, flag ? 1 : 0}; }
    static Number of(Int128 n) { return {integer, n, static_cast<double>(n)}; }
    static Number of(double x);
    static Number of(std::complex<double> z) { return {complex, std::nullopt, z}; }
};

std::string to_string(const Number& number);

/// Reads 12, 1_000, 010 (ten), 0x1f, 0o17, 0b11, 1.5, 1e3 or 2j; nullopt if `text` is none of them.
std::optional<Number> parse_number(std::string_view text);

/// Applies an operator or a function, or gives nullopt if that is not done on the host.
/// An integer result of 2^126 or more is an error.
std::optional<Number> fold_constants(std::string_view operation, const Number& a);
std::optional<Number> fold_constants(std::string_view operation, const Number& a, const Number& b);

} // namespace clweave
