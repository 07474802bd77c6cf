// The ways to compute a product. Each lists the variants that suit a product and a device.
// A variant fixes the order of every sum, and never looks at the memory cap. So it gives the same
// bits on any part of its product, and a part that does not fit is for the host to cut further.
#pragma once

#include "passes.hpp"

namespace clweave::matmul {

struct Variant {
    std::string name;    ///< for `clweave plan`, and as the choice that `clweave tune` stores
    int64_t reads_a = 1; ///< how often each element of the stage's first input is loaded
    int64_t reads_b = 1;
    std::function<Enqueue(Builder&, const Product& part)> build;
    /// The bytes of its copies of a and of b.
    std::function<std::array<int64_t, 2>(const Product& part)> packed = [](const Product&) {
        return std::array<int64_t, 2>{};
    };
    /// Asked last, since it may have to build and run a probe.
    std::function<bool()> works = [] { return true; };
    /// Whether the stages before an input may fuse into loads that take each element again.
    bool fuses_repeated_loads = true;
    /// For a and b, whether it reads the input's memory without a hook, so that nothing can fuse.
    std::array<bool, 2> reads_in_place{};
};

struct Method {
    std::string name;              ///< one tuning holds for all products with this name and dtype
    std::vector<Variant> variants; ///< the default first; none if the method does not apply
};

/// For NVIDIA Hopper, where both operands stand for 8-bit integers.
Method bytes_method(const Product& product, const Device& device);

/// For NVIDIA Hopper, where b is the conjugate transpose of a.
Method gram_method(const Product& product, const Device& device);

/// For matrix-vector products, a few rows or columns, and batches of tiny matrices.
Method thin_method(const Product& product, const Device& device);

/// For NVIDIA Hopper, where each element is used too few times to pay for packing.
Method direct_method(const Product& product, const Device& device);

/// For NVIDIA Hopper, with packed copies of the operands that its copy engine cannot read in place.
Method tensor_method(const Product& product, const Device& device);

/// The same with both operands packed, for a driver that cannot make tensor maps.
Method packed_tensor_method(const Product& product, const Device& device);

/// For CPUs.
Method panel_method(const Product& product, const Device& device);

/// For any product and device.
Method tiled_method(const Product& product, const Device& device);

} // namespace clweave::matmul
