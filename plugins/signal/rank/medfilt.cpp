// medfilt. Small windows go through a network of comparisons, and large ones are searched, or
// on a CPU slide over sorted samples.
#include "kernels.hpp"
#include "network.hpp"
#include "rank.hpp"

namespace clweave::ranks {
namespace {

constexpr int64_t largest_median_window = int64_t{1} << 20;
constexpr int64_t largest_network = 128;

ArrayType infer_medfilt(const Stage& stage) {
    int64_t area = 1;
    for (const int64_t size : window_sizes(stage)) {
        if (size % 2 == 0) {
            throw invalid("a window of ", size, " has no middle; use ", size - 1, " or ", size + 1)
                .at("size");
        }
        area *= size;
        if (area > largest_median_window) {
            throw invalid("a window may hold at most ", largest_median_window, " samples")
                .at("size");
        }
    }
    return stage.input();
}

/// The input as lines along its last axis; see median_window.cl.
struct MedianWindow {
    Dtype value;
    Shape sizes;   ///< from the first that is not 1, and at least the last
    Shape lengths; ///< of those axes
    int64_t lines;

    static MedianWindow of(const Stage& stage) {
        const Shape& shape = stage.input().shape;
        const Shape all = window_sizes(stage);
        const auto first =
            std::find_if(all.begin(), all.end() - 1, [](int64_t n) { return n > 1; });
        return {stage.input().dtype,
                {first, all.end()},
                {shape.begin() + (first - all.begin()), shape.end()},
                element_count(shape, 0, shape.size() - 1)};
    }

    [[nodiscard]] int64_t size() const { return sizes.back(); }
    [[nodiscard]] int64_t rows() const { return element_count(sizes) / size(); }
    [[nodiscard]] int64_t length() const { return lengths.back(); }
    [[nodiscard]] Dtype key() const { return size_of(value) == 8 ? Dtype::uint64 : Dtype::uint32; }

    [[nodiscard]] KernelSource kernel(const char* name, const std::string& text,
                                      int64_t group) const {
        const Shape view = lines > 1 ? Shape{lines, length()} : Shape{length()};
        const auto definitions =
            render(kernels::median_window, {{"size", size()},
                                            {"rows", rows()},
                                            {"axes", sizes.size() - 1},
                                            {"sizes", join(sizes)},
                                            {"value", value},
                                            {"key", key()},
                                            {"is_floating", is_floating(value)},
                                            {"at", lines > 1 ? "line, k" : "k"}});
        return {name, definitions + text, {group}, {load_hook(0, view), store_hook(0, view)}};
    }
};

/// See median_network.cl.
struct NetworkTile {
    int64_t run;
    int64_t lanes;
    int64_t teams;
    int64_t span;

    [[nodiscard]] int64_t local_bytes(const MedianWindow& window) const {
        return teams * (window.rows() * (span + window.size() - 1) + span) * size_of(window.key());
    }
};

/// The largest tile that fits, unless the window is too large for a network.
std::optional<NetworkTile> network_tile(const MedianWindow& window, const Device& device) {
    if (window.rows() * window.size() > largest_network) {
        return std::nullopt;
    }
    const bool is_cpu = device.kind == CLW_DEVICE_CPU;
    const int64_t run = window.size() > 24 && window.rows() == 1 ? 15 : window.size() > 1 ? 7 : 1;
    const int64_t room = std::min<int64_t>(device.local_bytes, 32 << 10);
    // One signal's tile is not fitted to its length, so that one build serves every length.
    const int64_t runs = window.lines > 1 ? power_from(ceil_div(window.length(), run)) : 128;
    for (int64_t items = 128; items >= 1; items /= 2) {
        const int64_t abreast = std::min(items, runs);
        const NetworkTile tile{run, is_cpu ? 1 : abreast, is_cpu ? 1 : items / abreast,
                               abreast * run};
        if (tile.local_bytes(window) <= room && tile.lanes * tile.teams <= device.max_group_size) {
            return tile;
        }
    }
    return std::nullopt;
}

Enqueue plan_network(const MedianWindow& window, const NetworkTile& tile, Builder& builder) {
    const auto network =
        median_network(static_cast<int>(window.rows()), static_cast<int>(window.size()),
                       static_cast<int>(tile.run));
    const Kernel kernel = builder.kernel(window.kernel(
        "median_network",
        render(kernels::median_network, {{"lanes", tile.lanes},
                                         {"teams", tile.teams},
                                         {"run", tile.run},
                                         {"is_cpu", builder.device().kind == CLW_DEVICE_CPU},
                                         {"span", tile.span},
                                         {"network", network}}),
        tile.lanes * tile.teams));
    const Buffer lengths = builder.table({Dtype::int64, window.lengths});
    const int64_t spans = ceil_div(window.length(), tile.span);
    builder.note("a network of comparisons for ", tile.run, " windows at a time");
    return [=](Queue& queue) {
        queue.launch(kernel, {ceil_div(window.lines * spans, tile.teams)},
                     {window.lines, window.length(), spans, lengths});
    };
}

Enqueue plan_search(const MedianWindow& window, Builder& builder) {
    const bool is_cpu = builder.device().kind == CLW_DEVICE_CPU;
    const int64_t run = is_cpu ? 256 : 32;
    const int64_t group = plain_group(builder.device());
    const int64_t columns = ceil_div(window.length() + window.size() - 1, run);
    const int64_t count = (window.lines + 1) * columns * run;
    const auto layout = render(kernels::median_places, {{"run", run}, {"is_transposed", !is_cpu}});
    const Kernel make_keys =
        builder.kernel(window.kernel("median_keys", cat(layout, kernels::median_keys), group));
    const Kernel search =
        builder.kernel(window.kernel("median_search", cat(layout, kernels::median_search), group));
    const Buffer lengths = builder.table({Dtype::int64, window.lengths});
    const Buffer keys = builder.scratch(window.key(), count);
    builder.note("searches each window from the median before");
    return [=](Queue& queue) {
        queue.launch(make_keys, {ceil_div(count, group)},
                     {window.lines, window.length(), columns, keys});
        queue.launch(search, {ceil_div(window.lines * ceil_div(window.length(), run), group)},
                     {window.lines, window.length(), columns, lengths, keys});
    };
}

Enqueue plan_ranks(const MedianWindow& window, Builder& builder) {
    const int64_t block = std::max<int64_t>(2048, 4 * window.size());
    const int64_t items =
        std::min(builder.device().compute_units, window.lines * ceil_div(window.length(), block));
    const int64_t room = std::min(block, window.length()) + window.size() - 1;
    const Kernel kernel = builder.kernel(
        window.kernel("median_ranks", render(kernels::median_ranks, {{"block", block}}), 1));
    const Buffer keys = builder.scratch(window.key(), items * room);
    const Buffer numbers = builder.scratch(Dtype::uint32, 2 * items * room);
    const Buffer sets =
        builder.scratch(Dtype::uint64, items * ((block + window.size() - 1) / 64 + 3));
    builder.note("sorts the samples of ", block, " windows at a time");
    return [=](Queue& queue) {
        queue.launch(kernel, {items}, {window.lines, window.length(), room, keys, numbers, sets});
    };
}

Enqueue prepare_medfilt(const Stage& stage, Builder& builder) {
    const MedianWindow window = MedianWindow::of(stage);
    if (const auto tile = network_tile(window, builder.device())) {
        return plan_network(window, *tile, builder);
    }
    return builder.device().kind == CLW_DEVICE_CPU && window.rows() == 1
               ? plan_ranks(window, builder)
               : plan_search(window, builder);
}

void split_medfilt(const Stage& stage, Piece& piece) {
    const Shape sizes = window_sizes(stage);
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
        piece.halo(axis, sizes[axis] / 2, sizes[axis] / 2);
    }
    piece.work =
        static_cast<double>(piece.output.count()) *
        static_cast<double>(2 * size_of(stage.input().dtype) + ceil_div(element_count(sizes), 2));
}

} // namespace

void add_medfilt(Plugin& plugin) {
    plugin
        .operation("medfilt", "Replaces each sample with the median of a window around it, as "
                              "scipy.signal.medfilt, with zeros beyond the ends. NaN counts as "
                              "the largest value.")
        .input("x", ordered_types)
        .option<Shape>("size", 3,
                       "The window's odd length along the last axis, or a list for the last axes",
                       Range{1, largest_median_window})
        .infer(infer_medfilt)
        .stream(window_stream)
        .split(split_medfilt)
        .anchor([](const Stage& stage, const Device& device) {
            const MedianWindow window = MedianWindow::of(stage);
            return Anchor{.reads =
                              network_tile(window, device) ? static_cast<double>(window.rows()) : 1,
                          .in_order = true};
        })
        .prepare(prepare_medfilt);
}

} // namespace clweave::ranks
