// Lengths that reach a kernel as arguments, so that one program serves inputs of any length.
#pragma once

#include <clweave/sdk/compute.hpp>

namespace clweave {

/// Stands for a length in the host's own index arithmetic, until `settle_lengths` sees it.
std::string host_length(int64_t length);

struct LengthOptions {
    bool wide_indices = false;
    bool only_points = false; ///< The kernel has no anchor and no chain of rows.
};

/// Makes each clw_length(N) in a command's assembled kernels a last argument of CLW_PARAMS, and
/// returns their values. The host's lengths become arguments too, except for short powers of two.
/// Other short ones stay plain numbers unless the kernels have a clw_length.
std::vector<int64_t> settle_lengths(std::vector<KernelSource>& programs, LengthOptions options);

} // namespace clweave
