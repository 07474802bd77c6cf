// Quantiles in several stages, which the host can cut along the lines. For each byte of the keys,
// range_counts makes histograms of blocks, `reduce` sums them, and next_ranges narrows the
// searches. Where the lines are sorted instead, the ranks are simply positions.
#include "kernels.hpp"
#include "quantile.hpp"

namespace clweave::arrays::ordering {
namespace {

constexpr int64_t range_bins = 256;

/// The two ranks that each quantile lies between, and then the last, which tells whether there is a
/// NaN. Their number does not depend on the length, so one build serves every length.
Shape needed_ranks(const Quantiles& quantiles) {
    const int64_t last = quantiles.lines.length() - 1;
    Shape ranks;
    for (const int64_t rank : quantiles.ranks) {
        ranks.insert(ranks.end(), {rank, std::min(rank + 1, last)});
    }
    ranks.push_back(last);
    return ranks;
}

/// Gives [lines, ranks]: the elements of these ranks.
Array search_for(const Shape& ranks, const Keys& keys, Array rows, Subgraph& graph) {
    const int64_t block = std::clamp<int64_t>(
        round_down_to_power(graph.device().memory_bytes / 16 / size_of(keys.value)), 1024, 65536);
    std::vector<Array> inputs{rows};
    for (int64_t shift = keys.bits() - 8; shift >= 0; shift -= 8) {
        inputs[0] = rows;
        const Array counts =
            graph.add("range_counts", inputs, options({{"shift", shift}, {"block", block}}));
        inputs[0] = graph.add("reduce", {counts}, options({{"axis", 1}}));
        const Array searches =
            graph.add("next_ranges", inputs,
                      options({{"shift", shift}, {"ranks", ranks}, {"dtype", keys.value}}));
        inputs = {rows, searches};
    }
    return inputs[1];
}

ArrayType infer_range_counts(const Stage& stage) {
    const Shape& rows = stage.input().shape;
    const int64_t searches = stage.inputs.size() > 1 ? stage.input(1).shape[1] : 1;
    return {Dtype::uint32,
            {rows[0], ceil_div(rows[1], stage.integer("block")), searches, range_bins}};
}

/// Enlarges the piece to all of its axes from `first` on, and gives every input the same lines.
void take_whole_lines(const Stage& stage, Piece& piece, size_t first) {
    for (size_t axis = first; axis < stage.output().rank(); ++axis) {
        piece.output.set(axis, 0, stage.output().shape[axis]);
    }
    for (size_t port = 0; port < stage.inputs.size(); ++port) {
        piece.follow(port, 0, 0);
    }
}

void split_range_counts(const Stage& stage, Piece& piece) {
    const int64_t block = stage.integer("block");
    take_whole_lines(stage, piece, 2);
    piece.inputs[0].set(1, piece.output.start[1] * block, piece.output.end(1) * block);
}

std::vector<Hook> flat_hooks(const Stage& stage) {
    std::vector hooks{store_hook(0, {stage.output().count()})};
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        hooks.push_back(load_hook(port, {stage.input(port).count()}));
    }
    return hooks;
}

Enqueue prepare_range_counts(const Stage& stage, Builder& builder) {
    const Device& device = builder.device();
    const Lines lines = Lines::along(stage.input(), 1);
    const Shape& counts = stage.output().shape;
    const int64_t group =
        device.kind == CLW_DEVICE_CPU ? 1 : std::min<int64_t>(256, device.max_group_size);
    const char* start = stage.inputs.size() > 1 ? "load1(2 * (line * SEARCHES + s))" : "0";
    auto hooks = flat_hooks(stage);
    hooks[1].view = lines.layout.view();
    const Kernel kernel =
        builder.kernel({"range_counts",
                        cat(Keys{stage.input().dtype}.definitions(), lines.definitions(),
                            render(kernels::range_counts,
                                   {{"group", group}, {"searches", counts[2]}, {"start", start}})),
                        {group},
                        hooks});
    return in_turn({{kernel,
                     counts[0] * counts[1],
                     {lines.length(), stage.integer("block"), counts[1],
                      static_cast<int32_t>(stage.integer("shift"))}}});
}

ArrayType infer_next_ranges(const Stage& stage) {
    const int64_t lines = stage.input().shape[0];
    const int64_t searches = std::ssize(stage.integers("ranks"));
    return stage.integer("shift") == 0 ? ArrayType(stage.dtype("dtype"), {lines, searches})
                                       : ArrayType(Dtype::uint64, {lines, searches, 2});
}

Enqueue prepare_next_ranges(const Stage& stage, Builder& builder) {
    const Shape ranks = stage.integers("ranks");
    const int64_t count = stage.output().shape[0] * std::ssize(ranks);
    const auto shift = static_cast<int32_t>(stage.integer("shift"));
    const int64_t group = std::min<int64_t>(32, builder.device().max_group_size);
    const Kernel kernel =
        builder.kernel({"next_ranges",
                        Keys{stage.dtype("dtype")}.definitions() +
                            render(kernels::next_ranges, {{"searches", ranks.size()},
                                                          {"is_first", stage.inputs.size() == 1},
                                                          {"is_last", shift == 0}}),
                        {group},
                        flat_hooks(stage)});
    return in_turn(
        {{kernel, ceil_div(count, group), {count, shift, builder.table({Dtype::int64, ranks})}}});
}

Point interpolation_point(const Stage& stage, const Device& /*device*/) {
    const Dtype result = stage.output().dtype;
    Point point = Point::gather(
        render(kernels::interpolate_ranks,
               {{"real", real_of(result)},
                {"is_complex", is_complex(result)},
                {"last", stage.input(1).shape[1] - 1},
                {"between", render(kernels::between, {{"is_median", stage.flag("median")}})}}));
    point.cost = 10;
    point.tables = {{Dtype::int64, stage.integers("places")},
                    Table::rounded(real_of(result), real_numbers(stage, "weights"))};
    return point;
}

void split_interpolation(const Stage& stage, Piece& piece) {
    const auto& places = stage.value("places").items;
    const auto [low, high] =
        std::ranges::minmax_element(places.begin() + piece.output.start[0],
                                    places.begin() + piece.output.end(0), {}, &Value::integer);
    const int64_t length = stage.input(1).shape[1];
    piece.follow(0, 0, 1);
    piece.follow(1, 0, 1);
    piece.inputs[0].set(1, low->integer, high->integer + 2);
    piece.inputs[1].set(1, length - 1, length);
}

} // namespace

Array expand_long_quantiles(const Quantiles& quantiles, Subgraph& graph) {
    Array ordered = quantiles.lines.to_rows(graph, Subgraph::input());
    Shape places = quantiles.ranks;
    if (is_complex(quantiles.keys.value) || std::ssize(places) > most_searched) {
        ordered = graph.add("sort", {ordered});
    } else {
        ordered = search_for(needed_ranks(quantiles), quantiles.keys, ordered, graph);
        for (int64_t k = 0; k < std::ssize(places); ++k) {
            places[k] = 2 * k;
        }
    }
    return graph.add("interpolate_ranks", {ordered, ordered},
                     options({{"places", places},
                              {"weights", quantiles.weights},
                              {"median", quantiles.is_median},
                              {"dtype", quantiles.result}}));
}

void add_long_quantiles(Plugin& plugin) {
    plugin
        .operation("range_counts", "Gives [lines, blocks, searches, 256]: histograms of the keys.")
        .flags(private_flags)
        .input("rows")
        .input("searches", only(Dtype::uint64), "From next_ranges", CLW_PORT_OPTIONAL)
        .required<int64_t>("shift", "The lowest bit of the byte to count")
        .required<int64_t>("block", "Elements of a row in a block", positive_length)
        .infer(infer_range_counts)
        .split(split_range_counts)
        .anchor()
        .prepare(prepare_range_counts);

    plugin.operation("next_ranges", "Narrows each search to the bin that holds its rank.")
        .flags(private_flags)
        .input("counts", only(Dtype::uint64))
        .input("searches", only(Dtype::uint64), "From the pass before", CLW_PORT_OPTIONAL)
        .required<int64_t>("shift", "The lowest bit of the byte that was counted")
        .required<Shape>("ranks", "To search for in each line")
        .required<Dtype>("dtype", "Of the lines")
        .infer(infer_next_ranges)
        .split([](const Stage& stage, Piece& piece) { take_whole_lines(stage, piece, 1); })
        .prepare(prepare_next_ranges);

    plugin
        .operation("interpolate_ranks", "Gives [places, lines]: values between sorted neighbours.")
        .flags(private_flags)
        .input("rows", all_types, "Sorted rows")
        .input("ends", all_types, "The same rows, of which only the last elements are read")
        .required<Shape>("places", "Of the lower neighbours")
        .required<option::Numbers>("weights", "Of the upper neighbours")
        .required<bool>("median", "Whether to round as a mean does")
        .required<Dtype>("dtype", "Of the result")
        .infer([](const Stage& stage) {
            return ArrayType(stage.dtype("dtype"),
                             {std::ssize(stage.integers("places")), stage.input().shape[0]});
        })
        .point(interpolation_point)
        .split(split_interpolation);
}

} // namespace clweave::arrays::ordering
