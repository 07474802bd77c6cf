// histogram: histogram_edges makes the edges, histogram_blocks counts each block of the flat input,
// and `reduce` sums the blocks' counts.
#include "kernels.hpp"
#include "order.hpp"

#include <numeric>

namespace clweave::arrays::ordering {
namespace {

constexpr int64_t most_bins = int64_t{1} << 26;

bool lists_edges(const Stage& stage) { return stage.value("bins").is_list(); }

std::vector<double> listed_edges(const Stage& stage) {
    auto edges = real_numbers(stage, "bins");
    if (edges.size() < 2) {
        throw invalid("a list of edges needs at least two; for a count of bins, write no brackets")
            .at("bins");
    }
    for (size_t k = 1; k < edges.size(); ++k) {
        if (!(edges[k - 1] <= edges[k])) {
            throw invalid("the edges must rise, but ", edges[k], " follows ", edges[k - 1])
                .at("bins");
        }
    }
    if (stage.has("range")) {
        throw invalid("'bins' lists the edges, so 'range' has no meaning; remove it").at("range");
    }
    return edges;
}

int64_t bin_count(const Stage& stage) {
    if (lists_edges(stage)) {
        return std::ssize(listed_edges(stage)) - 1;
    }
    const double bins = real_numbers(stage, "bins")[0];
    if (!(bins >= 1 && bins <= most_bins) || bins != std::floor(bins)) {
        throw invalid("'bins' must be a whole number from 1 to ", most_bins,
                      ", or a list of edges, not ", stage.value("bins"))
            .at("bins");
    }
    return static_cast<int64_t>(bins);
}

/// Without a `range` and without data, NumPy's is from 0 to 1.
std::pair<double, double> range_of(const Stage& stage) {
    const auto ends = stage.has("range") ? real_numbers(stage, "range") : std::vector{0.0, 1.0};
    if (ends.size() != 2 || !std::isfinite(ends[1] - ends[0]) || ends[0] > ends[1]) {
        throw invalid("'range' must be [low, high], finite and in that order, not ",
                      stage.value("range"))
            .at("range");
    }
    const double margin = ends[0] == ends[1] ? 0.5 : 0;
    return {ends[0] - margin, ends[1] + margin};
}

bool has_fixed_edges(const Stage& stage) {
    return lists_edges(stage) || stage.has("range") || stage.input().count() == 0;
}

Outputs infer_histogram(const Stage& stage) {
    const int64_t bins = bin_count(stage);
    const auto [low, high] = range_of(stage);
    const bool single = stage.input().dtype == Dtype::float32 && !lists_edges(stage);
    if (single && std::max(-low, high) > std::numeric_limits<float>::max()) {
        throw invalid("the range is too wide for float32; cast the input to float64").at("range");
    }
    ArrayType counts(Dtype::int64, {bins});
    ArrayType edges(single ? Dtype::float32 : Dtype::float64, {bins + 1});
    return std::vector{counts, edges};
}

Array add_edges(const Stage& stage, Subgraph& graph) {
    Value settings = stage.options;
    settings.set("dtype", stage.output(1).dtype);
    if (has_fixed_edges(stage)) {
        return graph.add("histogram_edges", {}, settings);
    }
    const auto extreme = [&](const char* function) {
        return graph.add("reduce", {Subgraph::input()}, options({{"fn", function}}));
    };
    return graph.add("histogram_edges", {extreme("min"), extreme("max")}, settings);
}

/// The input as one axis. The order does not matter, and a stream's axis must come first.
Array flat_values(const ArrayType& x, Subgraph& graph) {
    Array values = Subgraph::input();
    if (const size_t axis = stream_axis(x).value_or(0); axis != 0) {
        Shape axes(x.rank());
        std::iota(axes.begin(), axes.end(), 0);
        std::swap(axes[0], axes[axis]);
        values = graph.add("transpose", {values}, options({{"axes", axes}}));
    }
    return reshaped(graph, values, {-1});
}

void expand_histogram(const Stage& stage, Subgraph& graph) {
    const ArrayType& x = stage.input();
    const int64_t bins = bin_count(stage);
    const Array edges = add_edges(stage, graph);
    if (x.count() == 0) {
        graph.output(filled(graph, {bins}, Dtype::int64, "0"));
        graph.output(edges);
        return;
    }
    // A block's counts should be far smaller than the block. A stream waits for whole blocks.
    const int64_t wanted = std::max<int64_t>(16 * bins, x.known() ? 1 << 20 : 1 << 14);
    const int64_t fitting = graph.device().memory_bytes / 16 / size_of(x.dtype);
    const Array counts = graph.add(
        "histogram_blocks", {flat_values(x, graph), edges},
        options({{"block", round_down_to_power(x.known() ? std::min(wanted, fitting) : wanted)},
                 {"even", !lists_edges(stage)}}));
    graph.output(graph.add("cast", {graph.add("reduce", {counts}, options({{"axis", 0}}))},
                           options({{"dtype", Dtype::int64}})));
    graph.output(edges);
}

Streaming histogram_stream(const Stage& stage) {
    if (!has_fixed_edges(stage)) {
        throw invalid("needs the least and the largest value before it can count; give a `range`");
    }
    return {.kind = Streaming::Kind::expands};
}

std::vector<double> fixed_edges(const Stage& stage) {
    if (lists_edges(stage)) {
        return listed_edges(stage);
    }
    const int64_t bins = bin_count(stage);
    const auto [low, high] = range_of(stage);
    const double step = (high - low) / static_cast<double>(bins);
    std::vector<double> edges(bins + 1, high);
    for (int64_t k = 0; k < bins; ++k) {
        edges[k] = static_cast<double>(k) * step + low;
    }
    return edges;
}

Point edges_point(const Stage& stage, const Device& device) {
    if (stage.inputs.empty()) {
        Point point = Point::value("return table0[i];", 0);
        point.tables = {Table::rounded(stage.output().dtype, fixed_edges(stage))};
        return point;
    }
    Point point = Point::gather(
        render(kernels::even_edges, {{"bins", bin_count(stage)},
                                     {"wide", device.has_float64 != 0 ? "double" : "float"}}));
    point.failure = "the data holds a NaN or an infinity, so it has no range; give a `range`";
    return point;
}

Enqueue prepare_histogram_blocks(const Stage& stage, Builder& builder) {
    const Device& device = builder.device();
    const int64_t count = stage.input().count();
    const int64_t block = stage.integer("block");
    const int64_t bins = stage.output().shape[1];
    const int64_t group =
        device.kind == CLW_DEVICE_CPU ? 1 : std::min<int64_t>(256, device.max_group_size);
    const int64_t local_bins = 4 * (bins + 1) <= device.local_bytes ? bins : 0;
    const int64_t part =
        std::min(block, round_up_to_power(std::max<int64_t>(16384, 8 * local_bins)));
    const Kernel kernel =
        builder.kernel({"histogram",
                        render(kernels::histogram, {{"edge", stage.input(1).dtype},
                                                    {"group", group},
                                                    {"local_bins", local_bins},
                                                    {"is_even", stage.flag("even")}}),
                        {group},
                        {load_hook(0, {count})}});
    const Buffer edges = builder.input(1);
    const Buffer counts = builder.output();
    return [=](Queue& queue) {
        queue.zero(counts);
        queue.launch(kernel, {ceil_div(count, part)},
                     {count, block, part, static_cast<int32_t>(bins), edges, counts});
    };
}

Operation& add_bin_options(Operation& operation) {
    return operation
        .option<option::Numbers>("bins", 10, "How many equal bins, or a rising list of their edges")
        .optional<option::Numbers>("range", "[low, high] of equal bins; if absent, the least and "
                                            "the largest value. Values outside are not counted");
}

void add_histogram_parts(Plugin& plugin) {
    add_bin_options(plugin.operation("histogram_edges", "Gives the edges of a histogram's bins."))
        .flags(private_flags)
        .input("least", all_types, "Of the data", CLW_PORT_OPTIONAL)
        .input("largest", all_types, "Of the data", CLW_PORT_OPTIONAL)
        .required<Dtype>("dtype", "Of the edges")
        .infer([](const Stage& stage) {
            return ArrayType(stage.dtype("dtype"), {bin_count(stage) + 1});
        })
        .point(edges_point);

    plugin.operation("histogram_blocks", "Gives [blocks, bins]: the histogram of each block.")
        .flags(private_flags)
        .input("x")
        .input("edges", real_types)
        .required<int64_t>("block", "Elements in a block; a power of two", positive_length)
        .required<bool>("even", "Whether the bins are equal")
        .infer([](const Stage& stage) {
            ArrayType counts = resized(stage.input().with(Dtype::uint32), 0, [&](int64_t count) {
                return ceil_div(count, stage.integer("block"));
            });
            insert_axis(counts, 1, stage.input(1).shape[0] - 1);
            return counts;
        })
        .stream([](const Stage& stage) { return Streaming{.step = stage.integer("block")}; })
        .split([](const Stage& stage, Piece& piece) {
            const int64_t block = stage.integer("block");
            piece.output.set(1, 0, stage.output().shape[1]);
            piece.inputs[0].set(0, piece.output.start[0] * block, piece.output.end(0) * block);
        })
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 1, .outputs = 0}; })
        .prepare(prepare_histogram_blocks);
}

} // namespace

void add_histogram(Plugin& plugin) {
    add_bin_options(plugin.operation("histogram",
                                     "Counts all the elements in bins, as numpy.histogram. A bin "
                                     "holds its lower edge, and the last bin holds both."))
        .flags(CLW_OP_LATER_BUILT_IN)
        .input("x", all_types & ~complex_types)
        .output("counts", "int64, one for each bin")
        .output("edges", "One more than the bins")
        .infer(infer_histogram)
        .stream(histogram_stream)
        .expand(expand_histogram);
    add_histogram_parts(plugin);
}

} // namespace clweave::arrays::ordering
