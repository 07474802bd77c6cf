// How one variant of `tensor_method` uses the tensor cores, and the text of its kernels.
#pragma once

#include "hopper.hpp"

namespace clweave::matmul {

enum class Arithmetic : uint8_t { three_tf32, one_tf32, float16, float64 };

/// Where the copy engine finds an operand.
enum class Layout : uint8_t { packed, k_last, lines_last };

/// See tensor_layout.cl and tensor_ring.cl.
struct Cores {
    /// A tile's lines of the first operand.
    static constexpr int64_t height = 128;
    static constexpr int64_t group = 256;
    static constexpr int64_t map_bytes = 128;

    Arithmetic arithmetic;
    int64_t width; ///< a tile's real lines of the second operand
    int64_t stages = 0;
    std::array<Layout, 2> layouts{}; ///< of a and b

    [[nodiscard]] bool split() const { return arithmetic == Arithmetic::three_tf32; }
    [[nodiscard]] bool in_place(size_t side) const { return layouts.at(side) != Layout::packed; }
    [[nodiscard]] bool lines_last(size_t side) const {
        return layouts.at(side) == Layout::lines_last;
    }
    /// The side of the first operand. Only float16 is as good a second in either order of axes.
    [[nodiscard]] size_t first() const {
        return lines_last(1) && arithmetic != Arithmetic::float16 ? 1 : 0;
    }
    /// See tensor_store.cl.
    [[nodiscard]] bool stores_by_rows() const {
        return arithmetic != Arithmetic::float64 &&
               (arithmetic == Arithmetic::float16 || !lines_last(first()));
    }
    [[nodiscard]] int64_t tile(size_t side) const { return side == first() ? height : width; }
    [[nodiscard]] int64_t piece_bytes(int64_t lines) const {
        return lines * line_bytes * (split() ? 2 : 1);
    }
    [[nodiscard]] int64_t stage_bytes() const { return piece_bytes(height + width); }
    /// The dtype in which the tensor cores take the operands.
    [[nodiscard]] Dtype entry() const {
        return arithmetic == Arithmetic::float16   ? Dtype::float16
               : arithmetic == Arithmetic::float64 ? Dtype::float64
                                                   : Dtype::float32;
    }
};

/// Of an operand, for one work-group of `packing_kernel`.
inline constexpr int64_t pack_lines = Cores::group / 8 * 4;

KernelSource packing_kernel(const Cores& cores);
KernelSource multiplying_kernel(const Cores& cores);
KernelSource probing_kernel(const Cores& cores);

} // namespace clweave::matmul
