#include "kernels.hpp"
#include "methods.hpp"

namespace clweave::matmul {
namespace {

/// See panels.cl and panels_multiply.cl.
struct Blocking {
    int64_t rows;    ///< of a patch
    int64_t vectors; ///< across a patch
    int64_t block_a = 16;
    int64_t block_b = 16;
};

/// A patch, one row of B and an element of A must fit the registers: 32 with AVX-512, else 16.
std::vector<Blocking> all_blockings(const Device& device) {
    if (device.vector_bytes >= 64) {
        return {{12, 2, 8, 8}, {6, 4, 16, 4}, {8, 3, 16, 8}, {6, 2}};
    }
    return {{6, 2, 8, 32}, {6, 2}, {6, 2, 32, 16}, {4, 3, 24, 12}, {4, 2, 24, 16}};
}

/// The real terms of each sum, padded to whole strips.
int64_t terms(const Product& p) { return ceil_div(p.k, p.strip()) * p.strip() * p.parts(); }

/// What one work-item packs; see panels_pack.cl.
struct PackingJob {
    int64_t panels;
    int64_t depth;

    explicit PackingJob(const Operand& operand)
        : panels(operand.along_k ? 1 : 32), depth(operand.along_k ? 1024 : 16) {}

    [[nodiscard]] int64_t count(int64_t all_panels, int64_t k) const {
        return ceil_div(all_panels, panels) * ceil_div(k, depth);
    }
};

struct Panels {
    Blocking blocking;
    int64_t vector_bytes;
    int64_t columns; ///< real ones in a panel of B
    int64_t count_a;
    int64_t count_b;

    Panels(const Product& p, const Device& device, const Blocking& b)
        : blocking(b), vector_bytes(std::min<int64_t>(device.vector_bytes, 64)),
          columns(b.vectors * vector_bytes / size_of(real_of(p.dtype))),
          count_a(ceil_div(p.m(), b.rows)), count_b(ceil_div(p.n() * p.parts(), columns)) {
        blocking.block_a = std::min(b.block_a, count_a);
        blocking.block_b = std::min(b.block_b, count_b);
        // Smaller blocks give every core several, and fit a small local memory.
        while (blocking.block_a * blocking.block_b > 1 &&
               (local_bytes() > device.local_bytes ||
                (blocks(p) < 4 * device.compute_units && local_bytes() > 16384))) {
            (blocking.block_a > blocking.block_b ? blocking.block_a : blocking.block_b) /= 2;
        }
        // PoCL gives one core its whole share of the blocks at once, so they should be alike.
        blocking.block_a = ceil_div(count_a, ceil_div(count_a, blocking.block_a));
        blocking.block_b = ceil_div(count_b, ceil_div(count_b, blocking.block_b));
    }

    /// The real terms of a panel of B that fit the first cache. They have no effect on rounding.
    [[nodiscard]] int64_t depth() const {
        return blocking.vectors * vector_bytes > 128 ? 128 : 256;
    }
    [[nodiscard]] int64_t patch_bytes() const {
        return blocking.rows * blocking.vectors * vector_bytes;
    }
    [[nodiscard]] int64_t local_bytes() const {
        return blocking.block_a * blocking.block_b * patch_bytes();
    }
    [[nodiscard]] int64_t blocks(const Product& p) const {
        return p.batches() * ceil_div(count_a, blocking.block_a) *
               ceil_div(count_b, blocking.block_b);
    }
    [[nodiscard]] int64_t reals_a(const Product& p) const {
        return p.a.matrices() * count_a * blocking.rows * terms(p);
    }
    [[nodiscard]] int64_t reals_b(const Product& p) const {
        return p.b.matrices() * count_b * columns * terms(p);
    }
    /// Storing such panels past the caches saves reading each line first.
    [[nodiscard]] bool outgrow_caches(const Product& p) const {
        return (reals_a(p) + reals_b(p)) * size_of(real_of(p.dtype)) >= 6 << 20;
    }
};

Enqueue build_panels(Builder& builder, const Product& whole, const Product& p,
                     const Blocking& largest) {
    const Device& device = builder.device();
    const Panels panels(p, device, largest);
    const Blocking& b = panels.blocking;
    const int64_t depth = 256 / p.parts();
    const int64_t wanted = 2 * device.compute_units / Panels(whole, device, largest).blocks(whole);
    const Slices slices = slice_k(whole, {wanted, 4 * depth, 16 * depth, depth});
    const Buffer packed_a = builder.scratch(real_of(p.dtype), panels.reals_a(p));
    const Buffer packed_b = builder.scratch(real_of(p.dtype), panels.reals_b(p));
    const PackingJob job_a(p.a);
    const PackingJob job_b(p.b);
    const int64_t jobs_a = p.a.matrices() * job_a.count(panels.count_a, p.k);
    const int64_t jobs_b = p.b.matrices() * job_b.count(panels.count_b, p.k);
    const auto layout = render(kernels::panels, {{"panel_a", b.rows}, {"panel_b", panels.columns}});
    const auto pack = render(kernels::panels_pack, {{"panels_a", job_a.panels},
                                                    {"depth_a", job_a.depth},
                                                    {"panels_b", job_b.panels},
                                                    {"depth_b", job_b.depth}});
    const int64_t most_patches =
        std::min(largest.block_a * largest.block_b, device.local_bytes / panels.patch_bytes());
    const auto multiply =
        render(kernels::panels_multiply, {{"most_patches", most_patches},
                                          {"depth", panels.depth() / p.parts()},
                                          {"vector", vector_type(p.dtype, panels.vector_bytes)}});
    return build_passes(
        builder, p, slices,
        {{.kernel = {"matmul_pack", layout + pack},
          .groups = jobs_a + jobs_b,
          .arguments = {packed_a, packed_b, jobs_a, static_cast<int32_t>(panels.outgrow_caches(p))},
          .run_a = p.a.along_k ? p.strip() : b.rows,
          .run_b = p.b.along_k ? p.strip() : panels.columns / p.parts(),
          .has_edge_code = true},
         {.kernel = {"matmul_panels", layout + multiply},
          .groups = panels.blocks(p) * slices.count,
          .arguments = {packed_a, packed_b, static_cast<int32_t>(b.block_a),
                        static_cast<int32_t>(b.block_b)},
          .run_out = p.strip(),
          .has_edge_code = true}});
}

} // namespace

Method panel_method(const Product& p, const Device& device) {
    if (device.kind != CLW_DEVICE_CPU || !p.allows_packing) {
        return {};
    }
    Method method{"panels", {}};
    const int64_t size = size_of(real_of(p.dtype));
    for (const Blocking& b : all_blockings(device)) {
        const Panels panels(p, device, b);
        const auto packed = [b, size, &device](const Product& part) {
            const Panels its(part, device, b);
            return std::array{its.reals_a(part) * size, its.reals_b(part) * size};
        };
        if (panels.local_bytes() <= device.local_bytes) {
            method.variants.push_back(
                {cat("packed panels, ", b.rows, 'x', panels.columns, " in registers and up to ",
                     b.block_a * b.rows, 'x', b.block_b * panels.columns, " in cache"),
                 1, 1,
                 [p, b](Builder& builder, const Product& part) {
                     return build_panels(builder, p, part, b);
                 },
                 packed});
        }
    }
    return method;
}

} // namespace clweave::matmul
