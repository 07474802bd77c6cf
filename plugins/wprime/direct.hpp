// The direct method: one Montgomery product for each factor.
#pragma once

#include "workspace.hpp"

namespace clweave::wilson {

/// first (first + 1) ... (first + count - 1) mod modulus: the piece of work of both methods.
/// Pieces share nothing, and the product of two neighbours' results is the result of their union.
struct Factors {
    uint64_t first = 1;
    uint64_t count = 0;
    Wide modulus = 1; ///< odd, or 2^64
};

std::vector<Wide> direct_products(Workspace& workspace, const std::vector<Factors>& ranges);

/// An estimate from measured rates, for choosing a method and for showing progress.
double direct_seconds(const Device& device, const Factors& range);

} // namespace clweave::wilson
