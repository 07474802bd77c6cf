// find_peaks. Its stages mark the peaks with a bool for each sample, thin the marks out by each
// condition in SciPy's order, and select the positions of those that are left.
#include "peak_stages.hpp"

namespace clweave::ranks {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Interval {
    double least = -unbounded;
    double most = unbounded;
};

Interval interval_of(const Stage& stage, const char* option) {
    if (!stage.has(option)) {
        return {};
    }
    const Value& given = stage.value(option);
    const auto ends = given.is_list() ? given.items : std::vector<Value>{given, unbounded};
    const auto is_number = [](const Value& end) {
        return end.kind >= CLW_VALUE_INTEGER && end.kind <= CLW_VALUE_REAL && !std::isnan(end.real);
    };
    if (ends.size() != 2 || !std::ranges::all_of(ends, is_number) || ends[0].real > ends[1].real) {
        throw invalid("'", option, "' must be the least, or [least, most], not ", given).at(option);
    }
    return {ends[0].real, ends[1].real};
}

ArrayType infer_find_peaks(const Stage& stage) {
    const ArrayType& x = stage.input();
    if (x.rank() != 1) {
        throw invalid("takes one signal, but got ", x,
                      "; pick a row with {op: slice, axis: 0, index: 0}, or reshape to [-1]");
    }
    interval_of(stage, "height");
    interval_of(stage, "prominence");
    ArrayType result(Dtype::int64, {x.known() && x.shape[0] < 3 ? 0 : unknown});
    result.bound = x.known() ? (result.known() ? 0 : x.shape[0]) : x.bound;
    return result;
}

/// Two peaks are always at least 2 apart.
bool thins_by_distance(const Stage& stage) { return stage.real("distance") > 2; }

Streaming find_peaks_stream(const Stage& stage) {
    if (thins_by_distance(stage) || stage.has("prominence")) {
        throw invalid("with `distance` or `prominence`, a peak can depend on samples any time "
                      "later; use `height` alone, or compare the signal with its maximum_filter");
    }
    return {.kind = Streaming::Kind::expands};
}

/// A walk passes a few samples and a few blocks, so blocks are about the root of the length. All
/// their notes must fit in the memory beside a chunk.
int64_t peak_block(int64_t length, const Device& device) {
    const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
    return power_from(
        std::max({int64_t{32}, root / 4, length / ceil_div(device.memory_bytes, 512)}));
}

Array thinned_by_distance(const Stage& stage, Array marks, Subgraph& graph) {
    const ArrayType& x = stage.input();
    const auto distance = static_cast<int64_t>(
        std::min(std::ceil(stage.real("distance")), static_cast<double>(x.shape[0])));
    const int64_t fitting = graph.device().memory_bytes / 2 / (size_of(x.dtype) + 4);
    const int64_t margin = x.shape[0] <= fitting ? x.shape[0] : std::max(fitting / 8, 4 * distance);
    return graph.add("peak_distance", {Subgraph::input(), marks},
                     options({{"distance", distance}, {"margin", margin}}));
}

Array thinned_by_prominence(double depth, bool wanted, int64_t block, Array marks,
                            Subgraph& graph) {
    const Dtype wide = graph.device().has_float64 != 0 ? Dtype::float64 : Dtype::float32;
    const Array slopes = graph.add("peak_slopes", {Subgraph::input()},
                                   options({{"block", block}, {"depth", depth}, {"dtype", wide}}));
    return graph.add("peak_prominence", {Subgraph::input(), marks, slopes},
                     options({{"block", block}, {"depth", depth}, {"wanted", wanted}}));
}

Array marked_peaks(const Stage& stage, Value settings, Subgraph& graph) {
    const int64_t block = peak_block(stage.input().shape[0], graph.device());
    const Array changes =
        graph.add("peak_changes", {Subgraph::input()}, options({{"block", block}}));
    settings.set("block", block);
    Array marks = graph.add("peak_marks", {Subgraph::input(), changes}, settings);
    if (thins_by_distance(stage)) {
        marks = thinned_by_distance(stage, marks, graph);
    }
    const auto [least, most] = interval_of(stage, "prominence");
    if (least > 0) {
        marks = thinned_by_prominence(least, true, block, marks, graph);
    }
    if (most < unbounded) {
        marks = thinned_by_prominence(std::nextafter(most, unbounded), false, block, marks, graph);
    }
    return marks;
}

void expand_find_peaks(const Stage& stage, Subgraph& graph) {
    const auto mapped = [&](Array x, const char* expression) {
        return graph.add("map", {x}, options({{"expr", expression}}));
    };
    const auto [least, most] = interval_of(stage, "height");
    const Value heights = options({{"least", least}, {"most", most}});
    if (stage.output().known()) {
        graph.output(graph.add("generate", {},
                               options({{"shape", 0}, {"expr", "0"}, {"dtype", Dtype::int64}})));
    } else if (stage.input().known()) {
        const Array marks = marked_peaks(stage, heights, graph);
        graph.output(graph.add("select", {mapped(marks, "i"), marks}));
    } else {
        const Array ends = graph.add("peak_ends", {Subgraph::input()}, heights);
        graph.output(graph.add("select", {ends, mapped(ends, "x >= 0")}));
    }
}

} // namespace

void add_find_peaks(Plugin& plugin) {
    plugin
        .operation("find_peaks",
                   "Gives the int64 positions of a signal's local maxima, as "
                   "scipy.signal.find_peaks. A flat peak counts at its middle. The count is "
                   "unknown until the run.")
        .input("x", ordered_types, "One axis")
        .optional<option::Numbers>("height", "The least height of a peak, or [least, most]")
        .option<double>(
            "distance", 1.0,
            "The fewest samples between peaks. Higher peaks stay, and of equal ones the "
            "earlier",
            Range{1})
        .optional<option::Numbers>(
            "prominence", "How far the signal must fall on both sides before it rises above the "
                          "peak: the least, or [least, most]")
        .infer(infer_find_peaks)
        .stream(find_peaks_stream)
        .expand(expand_find_peaks);
    add_peak_stages(plugin);
}

} // namespace clweave::ranks
