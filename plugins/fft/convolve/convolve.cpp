// convolve and correlate: their types, and the choice of a method.
#include "convolve/overlap.hpp"

#include <numeric>

namespace fft {
namespace {

// Transforms over several axes take several passes over memory, so sums win for longer there.
constexpr int64_t most_direct_taps = 32;
constexpr int64_t most_direct_taps_of_several_axes = 512;

// A stage's inputs, with axes of length 1 added so that both have the rank of the result.
struct Alignment {
    Shape signal;
    Shape taps;
    std::vector<size_t> axes; ///< to convolve
    Shape taps_order;         ///< the transposition that the taps need first, if any
};

std::vector<size_t> signal_axes(const Stage& stage) {
    const size_t rank = stage.input(0).rank();
    const size_t count = stage.input(1).rank();
    if (count == 0 || rank == 0 || (count > rank && !stage.has("axes"))) {
        throw invalid("the signal is ", shape_text(stage.input(0).shape), " and the taps are ",
                      shape_text(stage.input(1).shape),
                      std::min(count, rank) == 0
                          ? "; each needs an axis, so reshape a scalar to [1]"
                          : "; give the signal first, or for a bank of filters, name the `axes`")
            .at("in");
    }
    if (stage.has("axes")) {
        return distinct_axes(stage);
    }
    std::vector<size_t> axes(count);
    std::iota(axes.begin(), axes.end(), rank - count);
    return axes;
}

Alignment alignment_of(const Stage& stage) {
    const Shape& taps = stage.input(1).shape;
    Alignment made{stage.input(0).shape, taps, signal_axes(stage)};
    const size_t rank = std::max(made.signal.size(), taps.size());
    if (taps.size() < made.axes.size()) {
        throw invalid("names ", made.axes.size(), " axes, and the taps ", shape_text(taps),
                      " have fewer; for the same filter along each, use a stage for each axis")
            .at("axes");
    }
    if (taps.size() == made.axes.size() && taps.size() < rank) {
        made.taps.assign(rank, 1);
        for (size_t k = 0; k < taps.size(); ++k) {
            made.taps[made.axes[k]] = taps[k];
        }
        if (!std::ranges::is_sorted(made.axes)) {
            made.taps_order.resize(taps.size());
            std::iota(made.taps_order.begin(), made.taps_order.end(), 0);
            std::ranges::sort(made.taps_order, {}, [&](int64_t k) { return made.axes[k]; });
        }
        return made;
    }
    for (size_t& axis : made.axes) {
        axis += rank - made.signal.size();
        if (axis + taps.size() < rank) {
            throw invalid("the taps ", shape_text(taps),
                          " line up with the signal's last axes, "
                          "and have no axis ",
                          axis, "; reshape them to the signal's rank")
                .at("axes");
        }
    }
    made.signal.insert(made.signal.begin(), rank - made.signal.size(), 1);
    made.taps.insert(made.taps.begin(), rank - taps.size(), 1);
    return made;
}

Overlaps stage_overlaps(const Stage& stage) {
    const Alignment aligned = alignment_of(stage);
    for (const size_t axis : aligned.axes) {
        if (aligned.taps[axis] == unknown) {
            static_cast<void>(stage.input(1).needed_length(stream_axis(stage.input(1)).value()));
        }
    }
    return overlaps_of(aligned.signal, aligned.taps, aligned.axes, stage.text("mode"));
}

// The choice must not depend on the signal's length, which a stream does not know.
bool is_direct(const Stage& stage, const Overlaps& overlaps) {
    const Shape axes = convolved_axes(overlaps);
    const auto& method = stage.text("method");
    if (axes.empty() || method == "direct") {
        return true;
    }
    // Overlap-save divides each convolved axis into two.
    if (merged(overlaps).size() + axes.size() > CLW_MAX_RANK) {
        if (method == "fft") {
            throw invalid("the blocks would have more than 8 axes; use method: direct")
                .at("method");
        }
        return true;
    }
    int64_t taps = 1;
    for (const int64_t axis : axes) {
        taps *= overlaps[axis].taps;
    }
    return method == "auto" &&
           taps <= (axes.size() == 1 ? most_direct_taps : most_direct_taps_of_several_axes);
}

void check_whole_overlaps(const Stage& stage, const Overlaps& overlaps) {
    bool signal_is_longer = false;
    bool taps_are_longer = false;
    for (const int64_t axis : convolved_axes(overlaps)) {
        const Overlap& own = overlaps[axis];
        signal_is_longer = signal_is_longer || own.length == unknown || own.length > own.taps;
        taps_are_longer = taps_are_longer || (own.length > 0 && own.length < own.taps);
    }
    if (signal_is_longer && taps_are_longer) {
        throw invalid("neither of ", shape_text(stage.input(0).shape), " and ",
                      shape_text(stage.input(1).shape),
                      " fits inside the other, so no overlap is whole; use mode: same or full")
            .at("mode");
    }
}

// A convolution lies where the taps end, unless it keeps the signal's length. A correlation lies
// where they begin, which is its lag.
double shift_of(const Stage& stage, const Overlap& overlap, bool correlates) {
    if (correlates) {
        return static_cast<double>(-overlap.history());
    }
    return stage.text("mode") == "valid" ? static_cast<double>(overlap.first) : 0;
}

ArrayType convolved_type(const Stage& stage, bool correlates) {
    const Overlaps overlaps = stage_overlaps(stage);
    if (stage.text("mode") == "valid") {
        check_whole_overlaps(stage, overlaps);
    }
    static_cast<void>(is_direct(stage, overlaps));
    ArrayType result = stage.input(0).with(
        promote(stage.floating(stage.input(0).dtype), stage.floating(stage.input(1).dtype)));
    result.shape = shape_of(overlaps, &Overlap::count);
    result.axes.insert(result.axes.begin(), overlaps.size() - result.axes.size(), Axis{});
    if (std::ranges::count(result.shape, unknown) > 1) {
        throw invalid("the result ", shape_text(result.shape),
                      " would have two lengths that are unknown until the run; reduce one first")
            .at("in");
    }
    result.bound = result.known() ? 0 : std::max(result.bound, stage.input(1).bound);
    for (const int64_t axis : convolved_axes(overlaps)) {
        const Overlap& own = overlaps[axis];
        result.axes[axis].start += shift_of(stage, own, correlates) * result.axes[axis].step;
        result.bound += own.count == unknown && result.bound != 0 ? own.taps - 1 : 0;
    }
    return result;
}

Streaming convolution_stream(const Stage& stage) {
    const Overlaps overlaps = stage_overlaps(stage);
    Streaming streaming;
    for (const Overlap& own : overlaps) {
        if (own.is_convolved() && own.count == unknown) {
            streaming.step = is_direct(stage, overlaps) ? 1 : streamed_hop(own.taps);
            streaming.results = streaming.step;
            streaming.ahead = own.first;
            // With some history, only a stream that is shorter than the taps gives `valid` a
            // window that is.
            streaming.history = std::max<int64_t>(own.history(), 1);
        }
    }
    return streaming;
}

void expand_convolution(const Stage& stage, Subgraph& graph, bool correlates) {
    const ArrayType& result = stage.output();
    if (result.count() == 0) {
        graph.output(
            graph.add("generate", {},
                      options({{"shape", result.shape}, {"expr", "0"}, {"dtype", result.dtype}})));
        return;
    }
    const Alignment aligned = alignment_of(stage);
    Array taps = Subgraph::input(1);
    if (!aligned.taps_order.empty()) {
        taps = graph.add("transpose", {taps}, options({{"axes", aligned.taps_order}}));
    }
    const Filtering job{reshaped(graph, Subgraph::input(0), aligned.signal),
                        reshaped(graph, taps, aligned.taps),
                        stage_overlaps(stage),
                        stage.text("mode"),
                        result.dtype,
                        correlates};
    graph.output(is_direct(stage, job.overlaps) ? convolve_directly(graph, job)
                                                : convolve_by_blocks(graph, job, stage.streamed()));
}

Operation& add_filter(Plugin& plugin, const char* name, bool correlates, const char* help) {
    return plugin.operation(name, help)
        .stream(convolution_stream)
        .input("signal")
        .input("taps", all_types, "With an axis for each of `axes`, or with more, which broadcast")
        .choice("mode", {"full", "same", "valid"},
                "Every overlap, the signal's length, or whole overlaps only")
        .optional<Shape>("axes", "The signal's axes to filter; if absent, as many of the last as "
                                 "the taps have")
        .choice("method", {"auto", "direct", "fft"},
                "direct errs only by the rounding of each result's own terms. auto takes it for up "
                "to 32 taps, or 512 over several axes")
        .infer([correlates](const Stage& stage) { return convolved_type(stage, correlates); })
        .expand([correlates](const Stage& stage, Subgraph& graph) {
            expand_convolution(stage, graph, correlates);
        });
}

} // namespace

void add_convolve(Plugin& plugin) {
    add_filter(plugin, "convolve", false,
               "Convolves the signal with the taps, as scipy.signal.convolve.");
    add_filter(plugin, "correlate", true,
               "Correlates the signal with the taps, as scipy.signal.correlate. The axes' "
               "positions are the lags.")
        .flags(CLW_OP_LATER_BUILT_IN);
    add_direct_convolution(plugin);
    add_convolution_blocks(plugin);
}

} // namespace fft
