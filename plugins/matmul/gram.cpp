// An operand times its own conjugate transpose, on Hopper's tensor cores; see gram_multiply.cl.
#include "direct.hpp"
#include "kernels.hpp"
#include "methods.hpp"

namespace clweave::matmul {
namespace {

struct GramPlan {
    int64_t tile = 64; ///< its rows, and its columns
    int64_t folds = 1; ///< see gram_multiply.cl
    int64_t down;      ///< tiles along a side
    int64_t slabs;     ///< in a step
    int64_t resident;  ///< work-groups on a compute unit

    explicit GramPlan(const Product& p) {
        if (p.m() <= 32) {
            folds = p.m() <= 16 ? 4 : 2;
        } else if (p.m() <= (is_complex(p.dtype) ? 96 : 128)) {
            tile = ceil_div(p.m(), 16) * 16;
        }
        down = ceil_div(p.m(), tile);
        // Both follow from the registers that the sums leave.
        slabs = down == 1 && tile * p.parts() <= 128 ? 2 : 1;
        resident = warps() == 8 ? 1 : (down == 1 ? 3 : 4 - p.parts());
    }

    [[nodiscard]] int64_t warps() const { return ceil_div(tile, 64) * 4; }
    [[nodiscard]] int64_t tiles(const Product& p) const {
        return p.batches() * down * (down + 1) / 2;
    }
};

Slices gram_slices(const Product& p, const Device& device, const GramPlan& plan) {
    const int64_t depth = plan.folds * plan.slabs * line_bytes / size_of(p.dtype);
    const int64_t wanted = plan.resident * device.compute_units / plan.tiles(p);
    return slice_k(p, {wanted, 8 * depth, plan.folds * longest_split_slice(p, device), depth});
}

Enqueue build_gram(Builder& builder, const Product& whole, Product p) {
    const GramPlan plan(whole);
    const Slices slices = gram_slices(whole, builder.device(), plan);
    p.free_rows = p.b.conjugate = false;
    const auto body =
        render(kernels::gram_multiply, {{"slabs", plan.slabs},
                                        {"folds", plan.folds},
                                        {"one_tile", plan.down == 1},
                                        {"conjugated", std::exchange(p.a.conjugate, false)}});
    KernelSource kernel = direct_kernel("matmul_gram", plan.tile, plan.warps(), body);
    kernel.resident_groups = static_cast<int32_t>(plan.resident);
    const int64_t run = p.a.along_k ? p.strip() : 2;
    return build_passes(builder, p, slices,
                        {{.kernel = kernel,
                          .groups = plan.tiles(p) * slices.count,
                          .run_a = run,
                          .run_b = run,
                          .run_out = 1}});
}

} // namespace

Method gram_method(const Product& p, const Device& device) {
    constexpr int64_t local_bytes = 128 << 10;
    // Beyond this, packing pays even for both triangles.
    const int64_t most_lines = p.allows_tf32 || p.a.dtype == Dtype::float16 ? 128 : 512 * p.parts();
    if (device.nvidia_capability != 90 || !p.is_gram || !p.keeps_matrices_whole ||
        is_double(p.dtype) || is_too_short_to_split(p) || p.m() <= 8 || p.m() > most_lines ||
        device.max_group_size < 256 || device.local_bytes < local_bytes) {
        return {};
    }
    const GramPlan plan(p);
    Variant variant{
        "tensor cores, one triangle of tf32 products with no packing", plan.down, plan.down,
        [p](Builder& builder, const Product& part) { return build_gram(builder, p, part); }};
    variant.fuses_repeated_loads = false;
    variant.works = [plan, &device] { return passes_direct_probe(device, plan.tile); };
    return {"gram", {variant}};
}

} // namespace clweave::matmul
