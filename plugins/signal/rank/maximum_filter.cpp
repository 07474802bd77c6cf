// maximum_filter. Along each axis it widens the windows in steps: the maximum of a window is that
// of a few shorter windows that cover it.
#include "kernels.hpp"
#include "rank.hpp"

namespace clweave::ranks {
namespace {

constexpr int64_t most_window_taps = 12;
constexpr int64_t few_channels = 32; // More columns are an argument of the kernel.

/// Windows of `size` along the axis, cut off at the ends, or with zeros beyond them.
Array clipped_maxima(Subgraph& graph, Array x, size_t axis, int64_t size, bool ends_in_zeros) {
    for (int64_t covered = 1; covered < size; covered *= most_window_taps) {
        const int64_t wider = std::min(size, covered * most_window_taps);
        x = graph.add("spaced_maximum", {x},
                      options({{"axis", axis},
                               {"spacing", covered},
                               {"before", wider / 2 - covered / 2},
                               {"after", (wider - 1) / 2 - (covered - 1) / 2},
                               {"zeros", ends_in_zeros}}));
    }
    return x;
}

/// A reflection mostly repeats samples that the window already holds, and so needs no padding.
/// The exception is `mirror` with an even size, whose first window gains a sample.
Array maxima_along(Subgraph& graph, Array x, size_t axis, int64_t size, const std::string& mode) {
    const int64_t length = graph.type(x).shape[axis];
    // A window of twice the length already holds all that a longer one would.
    size = std::min(size, 2 * length + 1);
    if (size == 1 || !(mode == "wrap" || (mode == "mirror" && size % 2 == 0))) {
        return clipped_maxima(graph, x, axis, size, mode == "constant");
    }
    x = graph.add("pad", {x},
                  options({{"axis", axis},
                           {"before", size / 2},
                           {"after", mode == "wrap" ? (size - 1) / 2 : 0},
                           {"mode", mode == "wrap" ? "wrap" : "reflect"}}));
    return graph.add("slice", {clipped_maxima(graph, x, axis, size, false)},
                     options({{"axis", axis}, {"start", size / 2}, {"stop", size / 2 + length}}));
}

void expand_maximum_filter(const Stage& stage, Subgraph& graph) {
    const Shape sizes = window_sizes(stage);
    Array x = graph.add("reshape", {Subgraph::input()}, options({{"shape", stage.input().shape}}));
    for (size_t axis = 0; axis < sizes.size() && stage.input().count() != 0; ++axis) {
        x = maxima_along(graph, x, axis, sizes[axis], stage.text("mode"));
    }
    graph.output(x);
}

Streaming maximum_filter_stream(const Stage& stage) {
    Streaming streaming = window_stream(stage);
    if (stage.text("mode") == "wrap" && streaming.history > 0) {
        throw invalid("mode wrap needs the stream's end at its start; use another mode");
    }
    return streaming;
}

int64_t taps_of(const Stage& stage) {
    return ceil_div(stage.integer("before") + stage.integer("after"), stage.integer("spacing")) + 1;
}

Enqueue prepare_spaced_maximum(const Stage& stage, Builder& builder) {
    const ArrayType& x = stage.input();
    const size_t axis = x.axis(stage.integer("axis"));
    const int64_t rows = element_count(x.shape, 0, axis);
    const int64_t inner = element_count(x.shape, axis + 1);
    const int64_t length = x.count() / rows;
    const Shape view = rows > 1 ? Shape{rows, length} : Shape{length};
    const bool is_cpu = builder.device().kind == CLW_DEVICE_CPU;
    const int64_t group = is_cpu ? 1 : plain_group(builder.device());
    const int64_t lanes = rows > 1 ? std::min(power_from(ceil_div(length, 4)), group) : group;
    const int64_t span = is_cpu ? 1024 : 4 * lanes;
    const Kernel kernel = builder.kernel(
        {"spaced_maximum",
         render(kernels::spaced_maximum,
                {{"lanes", lanes},
                 {"span", span},
                 {"taps", taps_of(stage)},
                 {"inner", inner > few_channels ? cat("clw_length(", inner, ')') : cat(inner)},
                 {"ends_in_zeros", stage.flag("zeros")},
                 {"value", x.dtype},
                 {"row", rows > 1 ? "row," : ""},
                 {"x_is_nan", is_floating(x.dtype) ? "isnan(x)" : "false"}}),
         {group},
         {load_hook(0, view), store_hook(0, view)}});
    const std::vector<Argument> arguments{rows, length, stage.integer("spacing") * inner,
                                          stage.integer("before") * inner,
                                          stage.integer("after") * inner};
    return [=](Queue& queue) {
        queue.launch(kernel, {ceil_div(rows * ceil_div(length, span) * lanes, group)}, arguments);
    };
}

} // namespace

void add_maximum_filter(Plugin& plugin) {
    plugin
        .operation("maximum_filter",
                   "Replaces each sample with the largest in a window around it, as "
                   "scipy.ndimage.maximum_filter. A window that holds a NaN gives NaN.")
        .input("x", ordered_types)
        .required<Shape>("size",
                         "The window's length along the last axis, or a list for the last axes",
                         Range{1, 0x1p56})
        .choice("mode", {"reflect", "constant", "nearest", "mirror", "wrap"},
                "What lies beyond the ends, by SciPy's names; constant is zeros")
        .infer([](const Stage& stage) {
            window_sizes(stage);
            return stage.input();
        })
        .stream(maximum_filter_stream)
        .expand(expand_maximum_filter);

    plugin.operation("spaced_maximum", "Gives the maxima of spaced samples along an axis.")
        .flags(CLW_OP_PRIVATE)
        .input("x", ordered_types)
        .required<int64_t>("axis", "Of the samples")
        .required<int64_t>("spacing", "From one sample to the next, but for the last")
        .required<int64_t>("before", "From the first sample to the result's own place")
        .required<int64_t>("after", "From there to the last sample")
        .required<bool>("zeros", "Whether zeros lie beyond the ends")
        .infer([](const Stage& stage) { return stage.input(); })
        .split([](const Stage& stage, Piece& piece) {
            piece.halo(stage.input().axis(stage.integer("axis")), stage.integer("before"),
                       stage.integer("after"));
        })
        .anchor([](const Stage& stage, const Device&) {
            return Anchor{.reads = static_cast<double>(taps_of(stage))};
        })
        .prepare(prepare_spaced_maximum);
}

} // namespace clweave::ranks
