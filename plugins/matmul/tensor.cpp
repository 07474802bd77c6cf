#include "hopper.hpp"
#include "kernels.hpp"
#include "methods.hpp"

#include <limits>

namespace clweave::matmul {
namespace {

constexpr int64_t tile_rows = 128;
constexpr int64_t tensor_group = 256;
constexpr int64_t pack_lines = tensor_group / 8 * 4;

enum class Arithmetic : uint8_t { three_tf32, one_tf32, float64 };

/// See tensor_layout.cl and tensor_ring.cl.
struct Cores {
    Arithmetic arithmetic;
    int64_t columns; ///< real ones in a tile
    int64_t stages = 0;

    [[nodiscard]] bool split() const { return arithmetic == Arithmetic::three_tf32; }
    [[nodiscard]] bool wgmma() const { return arithmetic != Arithmetic::float64; }
    [[nodiscard]] int64_t piece_bytes(int64_t lines) const {
        return lines * line_bytes * (split() ? 2 : 1);
    }
};

/// A product in tiles and steps.
struct Grid {
    int64_t down, across, tiles;
    Slices slices;
    int64_t steps; ///< in all slices together
    int64_t bytes_a, bytes_b;
};

/// With the slices of the whole product, if `p` is a part of one.
Grid grid_of(const Product& p, const Device& device, const Cores& cores,
             std::optional<Slices> slices = {}) {
    Grid grid{};
    grid.down = ceil_div(p.m(), tile_rows);
    grid.across = ceil_div(p.n() * p.parts(), cores.columns);
    grid.tiles = p.batches() * grid.down * grid.across;
    const int64_t depth = line_bytes / size_of(p.dtype);
    const int64_t longest = cores.split() ? longest_split_slice(p, device) : p.k;
    grid.slices = slices
                      ? *slices
                      : slice_k(p, {device.compute_units / grid.tiles, 8 * depth, longest, depth});
    grid.steps = grid.slices.count * grid.slices.length / depth;
    grid.bytes_a = p.a.matrices() * grid.down * grid.steps * cores.piece_bytes(tile_rows);
    grid.bytes_b = p.b.matrices() * grid.across * grid.steps * cores.piece_bytes(cores.columns);
    return grid;
}

double tensor_clocks(const Product& p, const Device& device, const Cores& cores) {
    const Grid grid = grid_of(p, device, cores);
    const int64_t waves = ceil_div(grid.tiles * grid.slices.count, device.compute_units);
    // A step also takes about as long as 32 more columns would, for loading the piece of A.
    const int64_t step = (cores.columns + 32) * (cores.split() ? 12 : cores.wgmma() ? 4 : 16);
    const int64_t multiply = waves * grid.steps / grid.slices.count * step;
    const int64_t pack =
        2 * (grid.bytes_a + grid.bytes_b) / (bytes_per_clock * device.compute_units);
    return static_cast<double>(multiply + pack) + launch_clocks * (grid.slices.count > 1 ? 2 : 1);
}

std::string layout_text(const Cores& cores) {
    return cat(kernels::hopper, render(kernels::tensor_layout,
                                       {{"split", cores.split()}, {"columns", cores.columns}}));
}

std::string wgmma_text(int64_t columns) {
    const int64_t sums = columns / 2;
    return render(kernels::tensor_wgmma, {{"columns", columns},
                                          {"sum_operands", asm_operands(0, sums)},
                                          {"sum_bindings", sum_bindings(sums)},
                                          {"descriptor_operands", asm_operands(sums, 2)},
                                          {"add_operand", asm_operands(sums + 2, 1)}});
}

KernelSource tensor_kernel(const Cores& cores, std::string name, std::string_view body) {
    const KernelSource kernel{
        std::move(name),
        cat(layout_text(cores), render(kernels::tensor_ring, {{"stages", cores.stages}}),
            cores.wgmma() ? wgmma_text(cores.columns) : cat(kernels::tensor_dmma), body),
        {tensor_group}};
    return cores.wgmma() ? retargeted(kernel) : kernel;
}

KernelSource tensor_probe(const Cores& cores) {
    return tensor_kernel(cores, "matmul_probe",
                         render(kernels::tensor_probe,
                                {{"stage_bytes", cores.piece_bytes(tile_rows + cores.columns)}}));
}

Enqueue build_tensor(Builder& builder, const Product& whole, Product p, const Cores& cores) {
    const Device& device = builder.device();
    // The order for every step's copies divides by the count of tiles, which must be a constant.
    p.free_rows = false;
    p.fixes_lengths = true;
    const Grid grid = grid_of(p, device, cores, grid_of(whole, device, cores).slices);
    const Dtype real = real_of(p.dtype);
    const Buffer packed_a = builder.scratch(real, grid.bytes_a / size_of(real));
    const Buffer packed_b = builder.scratch(real, grid.bytes_b / size_of(real));
    const int64_t jobs_a =
        p.a.matrices() * grid.steps * ceil_div(grid.down * tile_rows, pack_lines);
    const int64_t jobs_b =
        p.b.matrices() * grid.steps * ceil_div(grid.across * cores.columns / p.parts(), pack_lines);
    const int64_t jobs = grid.tiles * grid.slices.count;
    const auto pack =
        render(kernels::tensor_pack, {{"group_lines", pack_lines}, {"tf32", cores.wgmma()}});
    return build_passes(builder, p, grid.slices,
                        {{.kernel = {"matmul_pack", layout_text(cores) + pack, {tensor_group}},
                          .groups = jobs_a + jobs_b,
                          .arguments = {packed_a, packed_b, jobs_a},
                          .run_a = p.strip(),
                          .run_b = p.strip()},
                         {.kernel = tensor_kernel(cores, "matmul_tensor", kernels::tensor_multiply),
                          .groups = std::min(jobs, device.compute_units),
                          .arguments = {packed_a, packed_b, jobs},
                          .run_out = 2 / p.parts()}});
}

/// The tiles that suit the product and fit the device, the fastest first.
std::vector<Cores> fitting_cores(const Product& p, const Device& device) {
    const Arithmetic single = p.allows_tf32 ? Arithmetic::one_tf32 : Arithmetic::three_tf32;
    const Arithmetic arithmetic = is_double(p.dtype) ? Arithmetic::float64 : single;
    const bool too_short = arithmetic == Arithmetic::three_tf32 && is_too_short_to_split(p);
    if (device.nvidia_capability != 90 || device.max_group_size < tensor_group || too_short ||
        !p.allows_packing) {
        return {};
    }
    constexpr int64_t spare_bytes = 1024 + 256; // the ring's alignment, and its signals
    std::vector<Cores> list;
    for (const int64_t columns : {256, 128, 64}) {
        Cores cores{arithmetic, columns};
        cores.stages = std::min<int64_t>(
            (device.local_bytes - spare_bytes) / cores.piece_bytes(tile_rows + columns), 6);
        const bool fits_registers = columns <= 128 || arithmetic == Arithmetic::one_tf32;
        if (fits_registers && cores.stages >= 3) {
            list.push_back(cores);
        }
    }
    std::ranges::stable_sort(list, {}, [&](const Cores& c) { return tensor_clocks(p, device, c); });
    return list;
}

} // namespace

double packed_clocks(const Product& p, const Device& device) {
    const std::vector<Cores> list = fitting_cores(p, device);
    return list.empty() ? std::numeric_limits<double>::infinity()
                        : tensor_clocks(p, device, list[0]);
}

Method tensor_method(const Product& p, const Device& device) {
    const std::vector<Cores> list = fitting_cores(p, device);
    if (list.empty() || tensor_clocks(p, device, list[0]) > portable_clocks(p, device)) {
        return {};
    }
    constexpr std::array names{"three tf32 products", "one tf32 product", "float64"};
    const char* name = names.at(static_cast<size_t>(list[0].arithmetic));
    Method method{cat("tensor ", name, ' ', list[0].columns), {}};
    for (const Cores& cores : list) {
        method.variants.push_back(
            {cat("tensor cores, ", name, ", tiles of ", tile_rows, 'x', cores.columns), 1, 1,
             [p, cores](Builder& builder, const Product& part) {
                 return build_tensor(builder, p, part, cores);
             },
             [cores, &device](const Product& part) {
                 const Grid grid = grid_of(part, device, cores);
                 return std::array{grid.bytes_a, grid.bytes_b};
             },
             [p, cores, &device] { return passes_probe(device, p.dtype, tensor_probe(cores)); }});
    }
    return method;
}

} // namespace clweave::matmul
