// What the two methods for the tensor cores of NVIDIA Hopper share.
//
// Estimates are in clocks of one compute unit. It has 128 float32 and 64 float64 multiply-adds a
// clock, and its tensor cores 1024 of tf32 and 128 of float64.
#pragma once

#include "passes.hpp"

namespace clweave::matmul {

/// A compute unit's share of the memory's bandwidth.
inline constexpr int64_t bytes_per_clock = 12;
inline constexpr double launch_clocks = 10000;
/// Of k, in each line of a slab; see hopper.cl.
inline constexpr int64_t line_bytes = 128;

/// In a short sum, the error of three tf32 products would stand out from float32's own.
inline bool is_too_short_to_split(const Product& p) { return p.k * p.parts() < 256; }

/// For three tf32 products. The rounding errors of slices partly cancel, so each can be longer
/// where there are many.
int64_t longest_split_slice(const Product& p, const Device& device);

/// The multiply-adds of the portable kernels.
double portable_clocks(const Product& p, const Device& device);

/// The estimate of `tensor_method`, or infinity where it does not apply.
double packed_clocks(const Product& p, const Device& device);

/// The numbers of `count` operands of inline assembly, as "%4, %5".
std::string asm_operands(int64_t first, int64_t count);

/// Binds the array `d` of `count` sums to the first operands.
std::string sum_bindings(int64_t count, char constraint = 'f');

/// Lets a kernel's wgmma instructions, which stand behind a marker, into its PTX.
KernelSource retargeted(KernelSource kernel);

/// Runs a kernel that checks itself, with the definitions that product.cl would give it.
bool passes_probe(const Device& device, Dtype dtype, KernelSource kernel);

} // namespace clweave::matmul
