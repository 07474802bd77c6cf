// The square-root method of Bostan, Gaudry and Schost.
//
// g_d(x) = (first + d x)(first + d x + 1) ... (first + d x + d - 1) is block x of d factors, and a
// polynomial of degree d. From its values at 0 to d - 1, one convolution gives those up to 4d - 1,
// and g_2d(x) = g_d(2x) g_d(2x + 1). Once d is half the largest transform, each convolution slides
// the window of known values on by d blocks, which is d^2 factors. All shifts are by whole numbers,
// so the only divisors are the numbers below the transform's size.
#pragma once

#include "direct.hpp"

namespace clweave::wilson {

/// Below this, the smallest transform has more blocks than there are.
inline constexpr uint64_t least_sampled = 1 << 14;

struct SamplingPlan {
    int log_size = 0; ///< of the largest transform
    double seconds = 0;
    int64_t bytes = 0; ///< beyond the free memory only if no plan fits
};

/// The quickest plan for n factors that fits the memory, by measured rates.
SamplingPlan plan_sampling(const Workspace& workspace, uint64_t n, Wide modulus);

/// For an odd modulus, and at least `least_sampled` factors.
Wide sampled_product(Workspace& workspace, const Factors& range, const SamplingPlan& plan);

} // namespace clweave::wilson
