#include "methods.hpp"
#include "tensor_cores.hpp"

#include <limits>

namespace clweave::matmul {
namespace {

const Operand& operand_on(const Product& p, size_t side) { return side == 0 ? p.a : p.b; }

/// A product in tiles and steps.
struct Grid {
    std::array<int64_t, 2> bands; ///< tiles along a and along b
    int64_t tiles;
    Slices slices;
    int64_t steps; ///< in all slices together
    std::array<int64_t, 2> packed_bytes;
};

/// Tensor cores round toward zero, so their error grows with the length of a sum.
int64_t longest_slice(const Product& p, const Device& device, const Cores& cores) {
    constexpr int64_t longest_float16 = 16384;
    return cores.split()                             ? longest_split_slice(p, device)
           : cores.arithmetic == Arithmetic::float16 ? longest_float16
                                                     : p.k;
}

/// With the slices of the whole product, if `p` is a part of one.
Grid grid_of(const Product& p, const Device& device, const Cores& cores,
             std::optional<Slices> slices = {}) {
    Grid grid{};
    grid.bands = {ceil_div(p.m(), cores.tile(0)), ceil_div(p.n() * p.parts(), cores.tile(1))};
    grid.tiles = p.batches() * grid.bands[0] * grid.bands[1];
    const int64_t depth = line_bytes / size_of(cores.entry()) / p.parts();
    grid.slices = slices ? *slices
                         : slice_k(p, {device.compute_units / grid.tiles, 8 * depth,
                                       longest_slice(p, device, cores), depth});
    grid.steps = grid.slices.count * grid.slices.length / depth;
    for (size_t side = 0; side < 2; ++side) {
        const int64_t pieces = operand_on(p, side).matrices() * grid.bands.at(side) * grid.steps;
        grid.packed_bytes.at(side) =
            cores.in_place(side) ? 0 : pieces * cores.piece_bytes(cores.tile(side));
    }
    return grid;
}

/// See tensor_tasks.cl.
struct Schedule {
    int64_t jobs;
    int64_t groups;
    int64_t late; ///< jobs in the last round, if that leaves groups idle
    int64_t head; ///< steps of each late job that an idle group makes

    Schedule(const Grid& grid, const Device& device, const Cores& cores)
        : jobs(grid.tiles * grid.slices.count), groups(std::min(jobs, device.compute_units)),
          late(jobs % groups) {
        // Storing or loading a tile's sums takes as long as so many steps.
        const int64_t handing = cores.arithmetic == Arithmetic::float64 ? 2 : 4;
        const int64_t heads = ceil_div(late, groups - late);
        head = (grid.steps / grid.slices.count - (heads - 1) * handing) / (heads + 1);
        if (late == 0 || cores.split() || head <= 4 * handing) {
            head = 0;
        }
    }
};

double tensor_clocks(const Product& p, const Device& device, const Cores& cores) {
    const Grid grid = grid_of(p, device, cores);
    const Schedule schedule(grid, device, cores);
    const int64_t rounds = ceil_div(schedule.jobs, schedule.groups);
    // A step also takes about as long as 32 more lines would, for loading the first operand.
    const int64_t step = (cores.width + 32) * (cores.split() ? 12 : is_double(p.dtype) ? 16 : 4);
    const int64_t multiply = (rounds * grid.steps / grid.slices.count - schedule.head) * step;
    const int64_t packed = grid.packed_bytes[0] + grid.packed_bytes[1];
    const int64_t pack = 2 * packed / (bytes_per_clock * device.compute_units);
    const int launches = (grid.slices.count > 1 ? 1 : 0) + (packed > 0 ? 1 : 0);
    return static_cast<double>(multiply + pack) + launch_clocks * launches;
}

/// The copy engine cannot convert, split or negate, and it wants rows that are whole strips.
Layout layout_of(const Product& p, size_t side, const Cores& cores) {
    constexpr int64_t longest = int64_t{1} << 29; // its coordinates have 32 bits
    const Operand& x = operand_on(p, side);
    const bool is_plain = is_complex(p.dtype)
                              ? x.dtype == p.dtype && side == 0 && x.along_k && !x.conjugate
                              : x.dtype == cores.entry();
    const int64_t row_bytes = (x.along_k ? p.k : x.lines) * size_of(x.dtype);
    if (cores.split() || !is_plain || row_bytes % 16 != 0 ||
        std::max({x.matrices(), x.lines, p.k}) > longest) {
        return Layout::packed;
    }
    return x.along_k ? Layout::k_last : Layout::lines_last;
}

Cores with_operands_in_place(const Product& p, Cores cores) {
    cores.layouts = {layout_of(p, 0, cores), layout_of(p, 1, cores)};
    // In tf32, only one operand can pass through registers.
    if (cores.arithmetic == Arithmetic::one_tf32 && cores.lines_last(0) && cores.lines_last(1)) {
        const bool a_is_smaller = p.a.matrices() * p.m() <= p.b.matrices() * p.n();
        cores.layouts.at(a_is_smaller ? 0 : 1) = Layout::packed;
    }
    return cores;
}

/// A cut may leave an operand with rows that need packing. That changes no bit of the result.
Cores for_part(const Product& part, Cores cores) {
    for (size_t side = 0; side < 2; ++side) {
        if (cores.in_place(side)) {
            cores.layouts.at(side) = layout_of(part, side, cores);
        }
    }
    return cores;
}

Enqueue build_tensor(Builder& builder, const Product& p, const Cores& cores, const Slices& slices) {
    const Device& device = builder.device();
    const Grid grid = grid_of(p, device, cores, slices);
    std::array<Buffer, 2> operands{};
    std::array<int64_t, 2> packing_jobs{};
    for (size_t side = 0; side < 2; ++side) {
        const Operand& operand = operand_on(p, side);
        if (cores.in_place(side)) {
            operands.at(side) = builder.input(operand.port);
            continue;
        }
        operands.at(side) = builder.scratch(real_of(p.dtype),
                                            grid.packed_bytes.at(side) / size_of(real_of(p.dtype)));
        const int64_t lines = grid.bands.at(side) * cores.tile(side) / (side == 0 ? 1 : p.parts());
        packing_jobs.at(side) = operand.matrices() * grid.steps * ceil_div(lines, pack_lines);
    }
    std::vector<Pass> passes;
    if (const int64_t groups = packing_jobs[0] + packing_jobs[1]; groups > 0) {
        passes.push_back({.kernel = packing_kernel(cores),
                          .groups = groups,
                          .arguments = {operands[0], operands[1], packing_jobs[0]},
                          .run_a = p.strip(),
                          .run_b = p.strip()});
    }
    const Schedule schedule(grid, device, cores);
    const Buffer maps = builder.scratch(Dtype::uint8, schedule.groups * 2 * Cores::map_bytes);
    const int64_t handed = schedule.head > 0 ? schedule.late : 0;
    const Buffer sums = builder.scratch(real_of(p.dtype), handed * Cores::height * cores.width + 1);
    const Buffer ready = builder.scratch(Dtype::uint32, handed * Cores::group + 1);
    passes.push_back(
        {.kernel = multiplying_kernel(cores),
         .groups = schedule.groups,
         .arguments = {operands[0], operands[1], maps, p.a.matrices(), p.b.matrices(),
                       schedule.jobs, schedule.jobs - schedule.late, schedule.head, sums, ready},
         .run_out = (cores.stores_by_rows() ? 4 : 2) / p.parts()});
    return [=, multiply = build_passes(builder, p, slices, std::move(passes))](Queue& queue) {
        if (handed > 0) {
            queue.zero(ready);
        }
        multiply(queue);
    };
}

Arithmetic arithmetic_of(const Product& p) {
    if (is_double(p.dtype)) {
        return Arithmetic::float64;
    }
    if (p.dtype == Dtype::float32 && p.a.dtype == Dtype::float16 && p.b.dtype == Dtype::float16) {
        return Arithmetic::float16;
    }
    return p.allows_tf32 ? Arithmetic::one_tf32 : Arithmetic::three_tf32;
}

/// The tiles that suit the product and fit the device, the fastest first.
std::vector<Cores> fitting_cores(const Product& p, const Device& device, bool in_place) {
    const Arithmetic arithmetic = arithmetic_of(p);
    const bool too_short = arithmetic == Arithmetic::three_tf32 && is_too_short_to_split(p);
    if (device.nvidia_capability != 90 || device.max_group_size < Cores::group || too_short ||
        !p.allows_packing) {
        return {};
    }
    // For the ring's alignment, its maps and its signals, and for the sums on their way out.
    const int64_t spare_bytes = 1024 + 512 + (is_double(p.dtype) ? 0 : 16384);
    std::vector<Cores> list;
    for (const int64_t width : {256, 192, 128, 64}) {
        Cores cores{arithmetic, width};
        cores.stages =
            std::min<int64_t>((device.local_bytes - spare_bytes) / cores.stage_bytes(), 6);
        const bool fits_registers = width <= 128 || (!cores.split() && !is_double(p.dtype));
        if (fits_registers && cores.stages >= (is_double(p.dtype) ? 4 : 3)) {
            list.push_back(in_place ? with_operands_in_place(p, cores) : cores);
        }
    }
    std::ranges::stable_sort(list, {}, [&](const Cores& c) { return tensor_clocks(p, device, c); });
    return list;
}

std::string arithmetic_name(const Cores& cores) {
    constexpr std::array names{"three tf32 products", "one tf32 product", "float16", "float64"};
    return names.at(static_cast<size_t>(cores.arithmetic));
}

Variant variant_of(const Product& p, const Device& device, const Cores& cores) {
    const auto works = [dtype = p.dtype, &device](const Cores& probed) {
        return passes_probe(device, dtype, probing_kernel(probed));
    };
    Variant variant;
    variant.name = cat("tensor cores, ", arithmetic_name(cores), ", tiles of ", Cores::height, 'x',
                       cores.width);
    variant.build = [works, cores, slices = grid_of(p, device, cores).slices](Builder& builder,
                                                                              const Product& part) {
        const Cores own = for_part(part, cores);
        if (!works(own)) {
            throw failure("the tensor cores fail their probe; set CLWEAVE_DEVICE_LIMITS=ptx=0");
        }
        if (own.in_place(0) || own.in_place(1)) {
            builder.note("reads ",
                         !own.in_place(1)  ? "a"
                         : own.in_place(0) ? "a and b"
                                           : "b",
                         " in place");
        }
        return build_tensor(builder, part, own, slices);
    };
    variant.packed = [cores, &device](const Product& part) {
        return grid_of(part, device, for_part(part, cores)).packed_bytes;
    };
    variant.works = [works, cores] { return works(cores); };
    variant.reads_in_place = {cores.in_place(0), cores.in_place(1)};
    return variant;
}

Method method_of(const Product& p, const Device& device, bool in_place) {
    const std::vector<Cores> list = fitting_cores(p, device, in_place);
    if (list.empty() || tensor_clocks(p, device, list[0]) > portable_clocks(p, device)) {
        return {};
    }
    Method method{cat("tensor ", arithmetic_name(list[0]), ' ', list[0].width), {}};
    for (const Cores& cores : list) {
        method.variants.push_back(variant_of(p, device, cores));
    }
    return method;
}

} // namespace

double packed_clocks(const Product& p, const Device& device) {
    const std::vector<Cores> list = fitting_cores(p, device, true);
    return list.empty() ? std::numeric_limits<double>::infinity()
                        : tensor_clocks(p, device, list[0]);
}

Method tensor_method(const Product& p, const Device& device) { return method_of(p, device, true); }

Method packed_tensor_method(const Product& p, const Device& device) {
    return method_of(p, device, false);
}

} // namespace clweave::matmul
