// Factorials for any modulus, by whichever method is asked for or is quicker.
#pragma once

#include "direct.hpp"

namespace clweave::wilson {

enum class Method { automatic, direct, sqrt };
inline const std::vector<std::string> method_names{"auto", "direct", "sqrt"};

/// n! mod modulus. The modulus is not 0, and if it is even, is below 2^64.
struct Factorial {
    uint64_t n;
    Wide modulus;
};

std::vector<Wide> factorials(Workspace& workspace, const std::vector<Factorial>& wanted,
                             Method method);

// The three steps of `factorials`.

/// The factors to multiply modulo the odd part of the modulus.
Factors odd_range(const Factorial& factorial);

std::vector<Wide> range_products(Workspace& workspace, std::vector<Factors> ranges, Method method);

/// The factorials, from the products of their odd ranges.
std::vector<Wide> with_even_parts(Workspace& workspace, const std::vector<Factorial>& wanted,
                                  std::vector<Wide> products);

} // namespace clweave::wilson
