// Chooses and launches the kernels of a polyphase filter; kernels/signal/polyphase_band.cl has the
// words. No choice here changes a bit of the result.
#include "kernels.hpp"
#include "polyphase/polyphase.hpp"

#include <bit>
#include <numeric>

namespace clweave::filters {
namespace {

struct BandShape {
    int64_t width;
    int64_t period_out;
    int64_t period_in;
    int64_t groups;
    int64_t window;
    int64_t reach; ///< the inputs that one period reads

    /// A short period is repeated until it is whole groups. A long one pads its last group.
    BandShape(const Polyphase& filter, int64_t group_width)
        : width(group_width),
          period_out(filter.up >= 4 * width ? filter.up : std::lcm(filter.up, width)),
          period_in(period_out / filter.up * filter.down), groups(ceil_div(period_out, width)),
          window(filter.phase_taps() + ceil_div((width - 1) * filter.down, filter.up)),
          reach(ceil_div((groups - 1) * width * filter.down, filter.up) + window) {}

    [[nodiscard]] int64_t table_size() const { return groups * window * width; }
    [[nodiscard]] int64_t span(int64_t periods) const { return (periods - 1) * period_in + reach; }
};

struct BandedKernel {
    BandShape band;
    int64_t periods; ///< in a work-group's tile
    int64_t items;   ///< in a work-group
    std::string text;
};

/// What a kernel is chosen by.
struct Workload {
    Polyphase filter;
    Dtype dtype;
    Lines result;

    /// The table is scratch, and positions within a period have 32 bits.
    [[nodiscard]] bool allows(const BandShape& band, const Device& device) const {
        return band.table_size() * size_of(dtype) <= device.memory_bytes / 8 &&
               band.table_size() < 1 << 30 && band.period_in * filter.up < 1 << 30;
    }
};

std::optional<BandedKernel> cpu_kernel(const Workload& work, const Device& device) {
    constexpr int64_t accumulators = 8;
    constexpr int64_t stack_bytes = 384 << 10;
    constexpr int64_t wanted_bytes = 24 << 10;
    const int64_t bytes = size_of(work.dtype);
    const int64_t widest =
        std::min<int64_t>(device.vector_bytes / size_of(real_of(work.dtype)), 16);
    int64_t abreast = accumulators / (is_complex(work.dtype) ? 2 : 1);
    for (int64_t width = widest; width > 1; abreast > 1 ? abreast /= 2 : width /= 2) {
        const BandShape band(work.filter, width);
        const auto tile_bytes = [&](int64_t periods) {
            return (band.span(periods) + periods * band.groups * width) * bytes;
        };
        if (!work.allows(band, device) || tile_bytes(abreast) > stack_bytes) {
            continue;
        }
        // Neighbouring tiles load a window twice, so a long filter wants long tiles.
        const int64_t most = std::min(std::max(wanted_bytes, 6 * band.window * bytes), stack_bytes);
        int64_t periods = abreast;
        while (tile_bytes(2 * periods) <= most) {
            periods *= 2;
        }
        return BandedKernel{
            band, periods, 1,
            render(kernels::polyphase_cpu,
                   {{"periods", periods}, {"abreast", abreast}, {"span", band.span(periods)}})};
    }
    return std::nullopt;
}

/// A work-group's share; see polyphase_gpu.cl.
struct GpuTile {
    BandShape band;
    int64_t abreast;
    int64_t lanes;
    int64_t most_items;

    [[nodiscard]] int64_t periods() const { return lanes * abreast; }
    [[nodiscard]] int64_t slots() const { return lanes * band.groups; }
    [[nodiscard]] int64_t rounds() const { return ceil_div(slots(), most_items); }
    [[nodiscard]] int64_t loads() const { return ceil_div(band.span(periods()), items()); }

    /// Whole warps, and enough of them to load the tile even where few have a slot.
    [[nodiscard]] int64_t items() const {
        return std::min(std::max<int64_t>(32 * ceil_div(slots(), 32 * rounds()), 128), most_items);
    }

    [[nodiscard]] int64_t size() const {
        const int64_t loaded = loads() * items();
        return std::max(loaded + (band.period_in % 2 == 0 ? loaded / band.period_in : 0),
                        periods() * (band.period_out | 1));
    }
};

/// A step loads `width` taps and `abreast` samples for their product's count of terms, and the
/// loads bound the speed. With fewer than 32 lanes, a warp's samples may share banks.
struct SlotShape {
    int64_t width;
    int64_t abreast;
    int64_t least_lanes;
};

/// The tile with the most lanes that fits so much local memory, and the registers.
std::optional<GpuTile> largest_tile(const Workload& work, const Device& device, SlotShape shape,
                                    int64_t local_bytes) {
    const int64_t width = shape.width;
    const int64_t abreast = shape.abreast;
    constexpr int64_t accumulator_bytes = 192;
    const int64_t bytes = size_of(work.dtype);
    GpuTile tile{BandShape(work.filter, width), abreast, 256,
                 std::min<int64_t>(device.max_group_size, 320)};
    if (work.result.rows() > 1) {
        const int64_t needed = ceil_div(work.result.length, tile.band.period_out * abreast);
        tile.lanes = std::min(tile.lanes, static_cast<int64_t>(std::bit_ceil<uint64_t>(needed)));
    }
    for (; tile.lanes > 0 && work.allows(tile.band, device); tile.lanes /= 2) {
        if (tile.size() * bytes <= local_bytes - 64 &&
            tile.rounds() * abreast * width * bytes <= accumulator_bytes &&
            (tile.lanes <= 32 || tile.rounds() == 1)) {
            return tile;
        }
    }
    return std::nullopt;
}

/// The first shape whose tile gives enough work-items a slot, or else the one that gives the most.
/// Small tiles come first, since several work-groups on a unit hide one another's loads.
std::optional<GpuTile> gpu_tile(const Workload& work, const Device& device) {
    constexpr std::array<SlotShape, 7> shapes{
        {{4, 4, 32}, {4, 2, 32}, {4, 4, 1}, {4, 2, 1}, {2, 2, 1}, {2, 1, 1}, {1, 1, 1}}};
    std::optional<GpuTile> best;
    for (const int64_t room :
         {std::min<int64_t>(device.local_bytes, 48 << 10), device.local_bytes}) {
        for (const SlotShape& shape : shapes) {
            const auto tile = largest_tile(work, device, shape, room);
            if (tile && tile->slots() >= 128 && tile->lanes >= shape.least_lanes) {
                return tile;
            }
            if (tile && tile->slots() >= 16 && (!best || tile->slots() > best->slots())) {
                best = tile;
            }
        }
    }
    return best;
}

std::optional<BandedKernel> gpu_kernel(const Workload& work, const Device& device) {
    // Where many columns lie side by side, only the direct kernel reads them in runs.
    const auto tile = work.result.inner <= 4 ? gpu_tile(work, device) : std::nullopt;
    if (!tile) {
        return std::nullopt;
    }
    return BandedKernel{tile->band, tile->periods(), tile->items(),
                        render(kernels::polyphase_gpu, {{"items", tile->items()},
                                                        {"lanes", tile->lanes},
                                                        {"abreast", tile->abreast},
                                                        {"rounds", tile->rounds()},
                                                        {"loads", tile->loads()},
                                                        {"tile_size", tile->size()}})};
}

std::string filter_text(const Stage& stage, const Workload& work) {
    return render(kernels::polyphase, {{"up", work.filter.up},
                                       {"down", work.filter.down},
                                       {"taps", work.filter.taps},
                                       {"gain", work.filter.gain},
                                       {"parts", is_complex(work.dtype) ? 2 : 1},
                                       {"real", real_of(work.dtype)},
                                       {"value", work.dtype},
                                       {"tap", stage.input(1).dtype},
                                       {"is_last_axis", work.result.inner == 1}});
}

std::string band_text(const BandShape& band, Dtype real) {
    return render(kernels::polyphase_band,
                  {{"period_out", band.period_out},
                   {"period_in", band.period_in},
                   {"groups", band.groups},
                   {"width", band.width},
                   {"window", band.window},
                   {"vector", cat(opencl_type(real), band.width > 1 ? cat(band.width) : "")}});
}

/// The kernels' FILTER_PARAMS. A chunk's offset counts from the start of its own regions.
struct FilterArguments {
    Polyphase filter;
    size_t axis;
    Lines input;
    int64_t outputs;
    Buffer taps;

    [[nodiscard]] std::vector<Argument> on(const Queue& queue) const {
        const int64_t first = queue.region().start.at(axis);
        const int64_t skipped = std::max<int64_t>(filter.first_input(first), 0);
        const int64_t offset = first * filter.down + filter.offset - skipped * filter.up;
        return {input.outer, input.length, outputs, input.inner, offset, taps};
    }
};

} // namespace

Enqueue plan_polyphase(const Stage& stage, Builder& builder, const Polyphase& filter) {
    const size_t axis = filtered_axis(stage);
    const ArrayType& x = stage.input();
    const ArrayType& y = stage.output();
    const Workload work{filter, y.dtype, Lines(y.shape, axis)};
    const FilterArguments arguments{filter, axis, Lines(x.shape, axis), y.shape[axis],
                                    builder.input(1)};
    const Device& device = builder.device();
    const int64_t items = std::min<int64_t>(device.max_group_size, 128);
    const std::vector hooks{load_hook(0, {x.count()}), store_hook(0, {y.count()})};
    const std::string head = filter_text(stage, work);
    const std::string sum =
        render(kernels::polyphase_sum, {{"loaded", converted("load0(index)", x.dtype, y.dtype)}});
    const auto banded =
        device.kind == CLW_DEVICE_CPU ? cpu_kernel(work, device) : gpu_kernel(work, device);
    if (!banded) {
        builder.note("sums each output apart");
        const Kernel direct = builder.kernel(
            {"polyphase_direct", cat(head, sum, kernels::polyphase_direct), {items}, hooks});
        return [=, groups = ceil_div(y.count(), items)](Queue& queue) {
            queue.launch(direct, {groups}, arguments.on(queue));
        };
    }
    const BandShape band = banded->band;
    builder.note("sums ", band.width, " outputs at once, from ", band.window, " inputs");
    const std::string band_head = head + band_text(band, real_of(y.dtype));
    const Buffer table = builder.scratch(real_of(y.dtype), band.table_size());
    const Kernel fill =
        builder.kernel({"polyphase_table", cat(band_head, kernels::polyphase_table), {items}});
    const Kernel main =
        builder.kernel({"polyphase", cat(band_head, sum, banded->text), {banded->items}, hooks});
    const int64_t tiles =
        work.result.rows() * ceil_div(work.result.length, banded->periods * band.period_out);
    return [=](Queue& queue) {
        auto all = arguments.on(queue);
        all.emplace_back(table);
        queue.launch(fill, {ceil_div(band.table_size(), items)}, all);
        queue.launch(main, {tiles}, all);
    };
}

} // namespace clweave::filters
