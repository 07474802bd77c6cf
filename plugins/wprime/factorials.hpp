// Factorials for any modulus, by whichever method is asked for or is quicker.
#pragma once

#include "workspace.hpp"

namespace clweave::wilson {

enum class Method { automatic, direct, sqrt };

/// n! mod modulus. The modulus is not 0, and if it is even, is below 2^64.
struct Factorial {
    uint64_t n;
    Wide modulus;
};

std::vector<Wide> factorials(Workspace& workspace, const std::vector<Factorial>& wanted,
                             Method method);

} // namespace clweave::wilson
