// Lengths that reach a kernel as arguments, so that one program serves inputs of any length.
#pragma once

#include <clweave/sdk/compute.hpp>

namespace clweave {

/// Stands for a length in the host's own index arithmetic, until `settle_lengths` sees it.
std::string host_length(int64_t length);

/// Makes each clw_length(N) in a command's assembled kernels a last argument of CLW_PARAMS, and
/// returns their values. Where there is any, the host's lengths become arguments too, unless they
/// are powers of two that no plugin marked. Elsewhere they are plain numbers, which divide faster.
std::vector<int64_t> settle_lengths(std::vector<KernelSource>& programs);

} // namespace clweave
