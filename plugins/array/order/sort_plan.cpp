// Short lines are sorted in local memory, and longer ones by a radix sort, lowest byte first.
#include "kernels.hpp"
#include "sort.hpp"

namespace clweave::arrays::ordering {
namespace {

constexpr int64_t digits = 256;

std::string sort_definitions(const Sort& sort) {
    return cat(sort.keys.definitions(), sort.lines.definitions(),
               render(kernels::sort_results, {{"gives_origins", sort.gives_origins},
                                              {"place", sort.place()},
                                              {"at", sort.lines.coordinates()}}));
}

std::vector<Hook> sort_hooks(const Sort& sort) {
    return {load_hook(0, sort.lines.layout.view()), store_hook(0, sort.lines.layout.view())};
}

/// The elements that a work-group of sort_short.cl holds.
int64_t short_capacity(const Sort& sort, const Device& device) {
    const int64_t bytes = size_of(sort.keys.dtype()) + 2;
    return std::min<int64_t>(round_down_to_power(device.local_bytes / bytes), 2048);
}

bool is_short(const Sort& sort, const Device& device) {
    const int64_t limit = device.kind == CLW_DEVICE_CPU ? 64 * size_of(sort.keys.value) : 2048;
    return sort.lines.length() <= std::min(limit, short_capacity(sort, device));
}

Enqueue plan_short_sort(const Sort& sort, Builder& builder) {
    const Device& device = builder.device();
    // One signal's kernel is not fitted to its length, so that one build serves every length.
    const int64_t width = sort.lines.count() > 1 ? round_up_to_power(sort.lines.length())
                                                 : short_capacity(sort, device);
    const int64_t lines = short_capacity(sort, device) / width;
    const int64_t group =
        device.kind == CLW_DEVICE_CPU ? 1 : std::min<int64_t>(256, device.max_group_size);
    builder.note("sorts ", lines, " lines at a time in local memory");
    const Kernel kernel = builder.kernel(
        {"sort_short",
         sort_definitions(sort) +
             render(kernels::sort_short, {{"group", group}, {"lines", lines}, {"width", width}}),
         {group},
         sort_hooks(sort)});
    return in_turn(
        {{kernel, ceil_div(sort.lines.count(), lines), {sort.lines.count(), sort.lines.length()}}});
}

bool has_ballots(const Device& device) { return device.nvidia_capability >= 70; }

/// The keys that a work-item of radix_move_gpu.cl holds, or 0 where that kernel does not suit.
int64_t radix_slots(const Sort& sort, const Device& device) {
    if (device.kind == CLW_DEVICE_CPU || device.max_group_size < digits) {
        return 0;
    }
    const int64_t place = size_of(sort.place());
    const int64_t key = size_of(sort.keys.dtype());
    const int64_t teams = digits / (has_ballots(device) ? 32 : 16);
    const int64_t room =
        std::min<int64_t>(device.local_bytes, 64 << 10) - digits * (4 * teams + 3 * place);
    const int64_t slot_bytes = digits * (key + (sort.gives_origins ? place : 0));
    const int64_t most =
        std::clamp<int64_t>(room / slot_bytes, 0, std::max<int64_t>(128 / key, 24));
    if (most == 0 || sort.lines.count() == 1) {
        return most;
    }
    const int64_t tiles = ceil_div(sort.lines.length(), most * digits);
    return std::min(most, 4 * ceil_div(sort.lines.length(), tiles * 4 * digits));
}

/// The elements of a line that one work-item of radix_move_cpu.cl takes.
int64_t serial_segment(const Lines& lines, const Device& device) {
    const int64_t wanted = ceil_div(4 * device.compute_units, lines.count());
    return std::clamp<int64_t>(ceil_div(lines.length(), wanted), 16384, 1 << 29);
}

/// A line is cut into segments, one for each work-group. Their counts are summed in batches.
struct Segments {
    int64_t size;
    int64_t count;
    int64_t batch;
    int64_t batches;

    static Segments of(int64_t length, int64_t size) {
        const int64_t count = ceil_div(length, size);
        const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(count)));
        const int64_t batch = std::max<int64_t>(root, 16);
        return {size, count, batch, ceil_div(count, batch)};
    }
};

struct RadixKernels {
    Kernel count;
    Kernel sums;
    Kernel move;
    int64_t sums_groups; ///< for each row of 256 counts
};

RadixKernels radix_kernels(const Sort& sort, int64_t slots, Builder& builder) {
    const Device& device = builder.device();
    const int64_t group = slots > 0 ? digits : 1;
    const int64_t sums_group = round_down_to_power(std::min(digits, device.max_group_size));
    const int64_t last_shift = sort.keys.bits() - 8;
    const auto common = sort_definitions(sort) + render(kernels::radix_pass, {{"group", group}});
    const auto move =
        slots == 0
            ? render(kernels::radix_move_cpu, {{"last_shift", last_shift}})
            : cat("#define LANES GROUP\n", render(kernels::lane_sums, {{"sum", "place_t"}}),
                  render(kernels::radix_places, {{"ptx", has_ballots(device)}}),
                  render(kernels::radix_move_gpu, {{"slots", slots}, {"last_shift", last_shift}}));
    return {builder.kernel(
                {"radix_count", cat(common, kernels::radix_count), {group}, sort_hooks(sort)}),
            builder.kernel({"radix_sums",
                            render(kernels::radix_sums, {{"place", sort.place()}}),
                            {sums_group},
                            {}}),
            builder.kernel({"radix_move", common + move, {group}, sort_hooks(sort)}),
            digits / sums_group};
}

Enqueue plan_radix_sort(const Sort& sort, Builder& builder) {
    const int64_t lines = sort.lines.count();
    const int64_t length = sort.lines.length();
    const int64_t passes = sort.keys.bits() / 8;
    const int64_t slots = radix_slots(sort, builder.device());
    const Segments segments = Segments::of(
        length, slots > 0 ? slots * digits : serial_segment(sort.lines, builder.device()));
    const RadixKernels radix = radix_kernels(sort, slots, builder);
    builder.note("radix sort in ", passes, passes == 1 ? " pass" : " passes");

    const auto counts = [&](int64_t rows) {
        return builder.scratch(sort.place(), lines * rows * digits);
    };
    const Buffer in_batch = counts(segments.count);
    const Buffer before_batch = counts(segments.batches);
    const Buffer totals = counts(1);
    // The passes go back and forth between two buffers, but the last one stores the output.
    const auto both = [&](Dtype dtype, bool is_needed) {
        return std::array{builder.scratch(dtype, is_needed && passes > 1 ? lines * length : 1),
                          builder.scratch(dtype, is_needed && passes > 2 ? lines * length : 1)};
    };
    const auto keys = both(sort.keys.dtype(), true);
    const auto origins = both(sort.place(), sort.gives_origins);

    std::vector<Launch> launches;
    for (int32_t pass = 0; pass < passes; ++pass) {
        const size_t to = pass % 2;
        const size_t from = 1 - to;
        launches.push_back(
            {radix.count,
             lines * segments.count,
             {length, segments.size, segments.count, 8 * pass, keys[from], in_batch}});
        launches.push_back(
            {radix.sums,
             lines * segments.batches * radix.sums_groups,
             {segments.count, segments.batch, segments.batches, in_batch, before_batch}});
        launches.push_back(
            {radix.sums,
             lines * radix.sums_groups,
             {segments.batches, segments.batches, int64_t{1}, before_batch, totals}});
        launches.push_back(
            {radix.move,
             lines * segments.count,
             {length, segments.size, segments.count, 8 * pass, segments.batch, segments.batches,
              in_batch, before_batch, totals, keys[from], keys[to], origins[from], origins[to]}});
    }
    return in_turn(std::move(launches));
}

} // namespace

Enqueue plan_sort(const Sort& sort, Builder& builder) {
    return is_short(sort, builder.device()) ? plan_short_sort(sort, builder)
                                            : plan_radix_sort(sort, builder);
}

double sort_reads(const Sort& sort, const Device& device) { return is_short(sort, device) ? 1 : 2; }

} // namespace clweave::arrays::ordering
