// What the methods that multiply straight from their operands share; see direct_wgmma.cl.
#pragma once

#include "hopper.hpp"

namespace clweave::matmul {

/// Puts the functions for tiles of so many real columns before `body`.
KernelSource direct_kernel(std::string name, int64_t columns, int64_t warps, std::string_view body);

/// Whether those functions give right sums on this driver.
bool passes_direct_probe(const Device& device, int64_t columns);

} // namespace clweave::matmul
