// What all methods share: the text around their kernels, the hooks, and the slices of k.
#pragma once

#include "product.hpp"

#include <clweave/sdk/compute.hpp>

#include <bit>

namespace clweave::matmul {

/// The sum over k in `count` parts, which separate work-groups make.
struct Slices {
    int64_t count = 1;
    int64_t length = 0;
};

struct SliceLimits {
    int64_t wanted;   ///< the count that would fill the device
    int64_t shortest; ///< a length below which a slice costs more than it gains
    int64_t longest;  ///< a length above which rounding errors grow too large
    int64_t unit;     ///< of which the length is a multiple
};

Slices slice_k(const Product& product, const SliceLimits& limits);

/// Whether the result is so small that a library may split k, and so round less than one running
/// sum would. Such products take more care with their sums, to stay as accurate.
inline bool has_modest_result(const Product& product, const Device& device) {
    return element_count(product.result) < 65536 * device.compute_units;
}

/// The largest power of two that is at most `x`, or 1.
inline int64_t power_below(int64_t x) {
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(x, 1))));
}

/// The OpenCL vector of `bytes` bytes of the dtype's real type.
std::string vector_type(Dtype dtype, int64_t bytes);

/// One kernel, and how to launch it.
struct Pass {
    KernelSource kernel; ///< its source is what follows product.cl, load.cl and store.cl
    int64_t groups = 0;
    std::vector<Argument> arguments;
    int64_t run_a = 0; ///< neighbours in memory that it loads together; 0 if it loads nothing
    int64_t run_b = 0;
    int64_t run_out = 0; ///< likewise for the sums that it stores
    /// If not 0, the most groups in one launch, each of which gets its first as a last argument.
    int64_t groups_at_once = 0;
    /// Whether it moves single elements at the edges, so that a run need not divide a length.
    bool has_edge_code = false;
};

/// Builds the passes, and after them the one that adds the slices, if there are several or none.
Enqueue build_passes(Builder& builder, const Product& product, const Slices& slices,
                     std::vector<Pass> passes);

} // namespace clweave::matmul
