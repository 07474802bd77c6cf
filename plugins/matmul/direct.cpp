#include "direct.hpp"

#include "kernels.hpp"
#include "methods.hpp"

#include <bit>

namespace clweave::matmul {
namespace {

/// See direct_wgmma.cl and direct_multiply.cl.
struct DirectTile {
    int64_t columns; ///< real ones
    int64_t warps = 4;
    int64_t slabs = 1;
    int64_t resident = 2; ///< work-groups whose registers fit a compute unit
    int64_t ways = 1;     ///< sets of `warps` in a work-group, which share k without slices

    [[nodiscard]] int64_t rows() const { return 16 * warps; }
    [[nodiscard]] int64_t local_bytes() const {
        return 4 * ways * slabs * columns * line_bytes + 1024;
    }
    [[nodiscard]] int64_t depth(const Product& p) const {
        return ways * slabs * line_bytes / size_of(p.dtype);
    }
    [[nodiscard]] int64_t down(const Product& p) const { return ceil_div(p.m(), rows()); }
    [[nodiscard]] int64_t across(const Product& p) const {
        return ceil_div(p.n() * p.parts(), columns);
    }
    [[nodiscard]] int64_t count(const Product& p) const {
        return p.batches() * down(p) * across(p);
    }
};

constexpr std::array<DirectTile, 11> direct_tiles{{{16, 4, 2, 3},
                                                   {32, 4, 2, 3},
                                                   {48, 4, 2, 2},
                                                   {64, 4, 2, 2},
                                                   {96, 4, 1, 2},
                                                   {96, 8, 2, 1},
                                                   {128, 4, 1, 2},
                                                   {128, 8, 2, 1},
                                                   {16, 4, 2, 1, 4},
                                                   {32, 4, 2, 1, 3},
                                                   {48, 4, 1, 1, 4}}};

/// One reading of the larger operand and one writing of the result. The other operand is often in
/// the cache, or the same array.
double memory_clocks(const Product& p, const Device& device) {
    const auto lines =
        static_cast<double>(std::max(p.a.matrices() * p.m(), p.b.matrices() * p.n()));
    const double elements =
        lines * static_cast<double>(p.k) + static_cast<double>(element_count(p.result));
    return elements * static_cast<double>(size_of(p.dtype)) /
           static_cast<double>(bytes_per_clock * device.compute_units);
}

/// What one step of one work-group takes of a busy unit's time, as fitted on an H100. A complex B
/// has half as many values to load and split, and 8 warps share that work.
double step_clocks(const Product& p, const DirectTile& t) {
    const double slab = 180 + static_cast<double>(t.columns) * (is_complex(p.dtype) ? 8.5 : 12);
    return slab * static_cast<double>(t.ways * t.slabs) * (t.warps == 8 ? 1.8 : 1);
}

double direct_clocks(const Product& p, const Device& device, const DirectTile& t,
                     const Slices& slices) {
    constexpr double memory_latency = 1400;
    const auto jobs = static_cast<double>(t.count(p) * slices.count);
    const auto units = static_cast<double>(device.compute_units);
    // Starting a tile and storing it take about one more step.
    const int64_t steps = slices.length / t.depth(p) + 1;
    const double step = std::max(step_clocks(p, t), memory_clocks(p, device) * units / jobs /
                                                        static_cast<double>(steps));
    const auto resident = static_cast<double>(t.resident);
    const double waves = std::floor(jobs / (units * resident));
    const double rest = std::ceil(jobs / units - waves * resident);
    // The work-groups of a last, partial wave hide less of each other's waiting.
    const double last =
        rest > 0 ? std::max(std::min(rest + 0.4, resident) * step, memory_latency) : 0;
    const double multiply = static_cast<double>(steps) * (waves * resident * step + last);
    const double partials = 2 * static_cast<double>(slices.count * size_of(p.dtype)) *
                            static_cast<double>(element_count(p.result));
    return multiply + (slices.count > 1 ? launch_clocks + partials / (bytes_per_clock * units) : 0);
}

/// The slices that best fill a whole number of waves of work-groups.
Slices direct_slices(const Product& p, const Device& device, const DirectTile& t) {
    // Each way has its own sums. Three ways count as four, so that a power of two fills a slice.
    const int64_t longest =
        longest_split_slice(p, device) * static_cast<int64_t>(std::bit_ceil<uint64_t>(t.ways));
    std::vector<Slices> choices;
    for (const int64_t waves : {0, 1, 2, 3, 4}) {
        const int64_t wanted = waves * t.resident * device.compute_units / t.count(p);
        choices.push_back(slice_k(p, {wanted, 8 * t.depth(p) / t.slabs, longest, t.depth(p)}));
    }
    return std::ranges::min(choices, {},
                            [&](const Slices& s) { return direct_clocks(p, device, t, s); });
}

Enqueue build_direct(Builder& builder, const Product& whole, Product p, const DirectTile& t) {
    const Slices slices = direct_slices(whole, builder.device(), t);
    const auto body =
        render(kernels::direct_multiply, {{"warps", t.warps},
                                          {"slabs", t.slabs},
                                          {"ways", t.ways},
                                          {"conjugate_a", std::exchange(p.a.conjugate, false)},
                                          {"conjugate_b", std::exchange(p.b.conjugate, false)}});
    KernelSource kernel = direct_kernel("matmul_direct", t.columns, t.ways * t.warps, body);
    kernel.resident_groups = static_cast<int32_t>(t.resident);
    return build_passes(builder, p, slices,
                        {{.kernel = kernel,
                          .groups = t.count(p) * slices.count,
                          .run_a = p.a.along_k ? p.strip() : 2,
                          .run_b = p.b.along_k ? p.strip() : 2 / p.parts(),
                          .run_out = p.strip()}});
}

Variant direct_variant(const Product& p, const Device& device, const DirectTile& t) {
    Variant variant{cat("tensor cores, three tf32 products with no packing, tiles of ", t.rows(),
                        'x', t.columns, t.ways > 1 ? cat(", k in ", t.ways, " ways") : ""),
                    t.across(p) * p.batches() / p.a.matrices(),
                    t.down(p) * p.batches() / p.b.matrices(),
                    [p, t](Builder& builder, const Product& part) {
                        return build_direct(builder, p, p.swapped ? swapped(part) : part, t);
                    }};
    // The tensor cores would stand idle while a fused stage computes or gathers each element again.
    variant.fuses_repeated_loads = false;
    variant.works = [t, &device] { return passes_direct_probe(device, t.columns); };
    if (p.swapped) {
        std::swap(variant.reads_a, variant.reads_b);
    }
    return variant;
}

/// The time to beat. The other methods' estimates run high, most of all for complex numbers, but
/// the portable kernels pad their tiles and hardly overlap their loads with their arithmetic.
double rival_clocks(const Product& p, const Device& device) {
    const auto padding = [](int64_t lines) {
        const int64_t padded = lines > 32 ? ceil_div(lines, 32) * 32 : lines;
        return static_cast<double>(padded) / static_cast<double>(lines);
    };
    const double arithmetic = portable_clocks(p, device) * padding(p.m()) * padding(p.n()) *
                              (is_complex(p.dtype) ? 0.7 : 1);
    return std::min(0.75 * packed_clocks(p, device), 0.9 * (arithmetic + memory_clocks(p, device)));
}

/// Up to 4 columns stream past as fast without tensor cores, and 32 rows would fill half a tile.
bool suits_direct(const Product& p, const Device& device) {
    return device.nvidia_capability == 90 && !is_double(p.dtype) && !is_too_short_to_split(p) &&
           std::min(p.m(), p.n()) > 4 && std::max(p.m(), p.n()) > 32;
}

} // namespace

KernelSource direct_kernel(std::string name, int64_t columns, int64_t warps,
                           std::string_view body) {
    const int64_t sums = columns / 2;
    const auto wgmma = render(kernels::direct_wgmma, {{"columns", columns},
                                                      {"sum_operands", asm_operands(0, sums)},
                                                      {"sum_bindings", sum_bindings(sums)},
                                                      {"a_operands", asm_operands(sums, 4)},
                                                      {"b_operand", asm_operands(sums + 4, 1)},
                                                      {"add_operand", asm_operands(sums + 5, 1)}});
    return retargeted({std::move(name), cat(kernels::hopper, wgmma, body), {32 * warps}});
}

bool passes_direct_probe(const Device& device, int64_t columns) {
    return passes_probe(device, Dtype::float32,
                        direct_kernel("matmul_probe", columns, 4, kernels::direct_probe));
}

Method direct_method(const Product& product, const Device& device) {
    if (!suits_direct(product, device)) {
        return {};
    }
    // A tile has at least 64 rows, and can have fewer columns.
    const Product p = product.m() < std::min<int64_t>(product.n(), 64) ? swapped(product) : product;
    std::vector<DirectTile> tiles(direct_tiles.begin(), direct_tiles.end());
    std::erase_if(tiles, [&](const DirectTile& t) {
        // Ways are for a few columns, in too few tiles to fill the device's registers.
        const bool wastes_ways =
            t.ways > 1 && (t.across(p) > 1 || t.count(p) > device.compute_units);
        return wastes_ways || t.local_bytes() > device.local_bytes ||
               32 * t.ways * t.warps > device.max_group_size;
    });
    const auto clocks = [&](const DirectTile& t) {
        return direct_clocks(p, device, t, direct_slices(p, device, t));
    };
    std::ranges::stable_sort(tiles, {}, clocks);
    if (tiles.empty() || clocks(tiles[0]) > rival_clocks(product, device)) {
        return {};
    }
    const double best = clocks(tiles[0]);
    Method method{cat("direct ", tiles[0].rows(), 'x', tiles[0].columns), {}};
    for (const DirectTile& t : tiles) {
        if (clocks(t) < 1.5 * best) {
            method.variants.push_back(direct_variant(p, device, t));
        }
    }
    return method;
}

} // namespace clweave::matmul
