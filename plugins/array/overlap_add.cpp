// The operation `overlap_add`, which joins frames.
#include "kernels.hpp"
#include "operations.hpp"
#include "window_shape.hpp"

namespace clweave::arrays {
namespace {

// Where the windows' squares sum to less, SciPy does not divide by them.
constexpr double least_squares = 1e-10;
constexpr int64_t most_tabled_weights = 1 << 14;

ArrayType infer_overlap_add(const Stage& stage) {
    const ArrayType& x = stage.input();
    require_frames(x);
    if (stage.text("window") != "none" && !is_floating(x.dtype)) {
        throw invalid("cannot undo a window on ", x.dtype, "; cast the frames to float32 first")
            .at("window");
    }
    const size_t axis = x.rank() - 2;
    const int64_t size = x.needed_length(axis + 1);
    const int64_t hop = stage.integer("hop");
    ArrayType result = resized(x, axis, [&](int64_t frames) {
        if (frames - 1 > longest / hop) {
            throw invalid(frames, " frames, ", hop,
                          " apart, make 2^58 samples or more; use a smaller hop")
                .at("hop");
        }
        return std::max<int64_t>((frames - 1) * hop + size, 0);
    });
    const Axis& frames = x.axes[axis];
    Axis samples = x.axes[axis + 1];
    if (samples.unit == frames.unit) {
        samples.start += frames.start;
    } else if (samples.unit.empty()) {
        samples = {frames.unit, frames.start, frames.step / static_cast<double>(hop)};
    }
    result.axes[axis] = samples;
    erase_axis(result, axis + 1);
    return result;
}

Point overlap_add_point(const Stage& stage, const Device& /*device*/) {
    const ArrayType& x = stage.input();
    if (x.count() == 0) {
        return all_zeros();
    }
    const size_t axis = x.rank() - 2;
    const int64_t frames = x.shape[axis];
    const int64_t size = x.shape[axis + 1];
    const int64_t hop = frames > 1 ? stage.integer("hop") : size;
    auto from = coordinate_names(axis);
    from.insert(from.end(), {"frame", "offset"});
    // Integers add as unsigned, which wraps.
    const Dtype total = is_floating(x.dtype) ? x.dtype : Dtype::uint64;
    const int64_t turns = std::min(ceil_div(size, hop), frames);
    Point point = Point::gather(
        render(kernels::overlap_add, {{"position", cat('i', axis)},
                                      {"frames", length_text(frames, few_rows)},
                                      {"size", size},
                                      {"hop", hop},
                                      {"turns", turns},
                                      {"total", total},
                                      {"element", element(from)},
                                      {"result", converted("total", total, x.dtype)}}));
    point.cost = static_cast<int32_t>(10 + 4 * std::min<int64_t>(turns, 1 << 20));
    point.overlap_hop = is_floating(x.dtype) ? hop : 0;
    return point;
}

void split_overlap_add(const Stage& stage, Piece& piece) {
    const size_t axis = stage.input().rank() - 2;
    const int64_t hop = stage.integer("hop");
    const int64_t before_first = piece.output.start[axis] - stage.input().shape[axis + 1];
    piece.follow_except(0, axis);
    piece.inputs[0].set(
        axis, before_first < 0 ? 0 : before_first / hop + 1,
        std::min((piece.output.end(axis) - 1) / hop + 1, stage.input().shape[axis]));
    Region& frames = piece.inputs[0];
    // Only a long frame is worth a region whose length differs from chunk to chunk.
    if (frames.shape[axis + 1] > piece.output.shape[axis] && frames.shape[axis] == 1) {
        frames.set(axis + 1, piece.output.start[axis] - frames.start[axis] * hop,
                   piece.output.end(axis) - frames.start[axis] * hop);
    }
}

/// The gap after a short frame exists only if another frame follows.
Streaming overlap_add_streaming(const Stage& stage) {
    const Shape& shape = stage.input().shape;
    if (shape[shape.size() - 2] != unknown) {
        return {};
    }
    const int64_t hop = stage.integer("hop");
    return {.results = hop,
            .history = std::max<int64_t>(ceil_div(shape.back(), hop) - 1, 0),
            .ahead = hop > shape.back() ? 1 : 0};
}

void add_repetition(Plugin& plugin) {
    plugin.operation("repeat_middle_row", "Lengthens a matrix by copies of its middle row.")
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .required<int64_t>("rows", "Of the result", positive_length)
        .infer([](const Stage& stage) {
            return ArrayType(stage.input().dtype, {stage.integer("rows"), stage.input().shape[1]});
        })
        .point([](const Stage& stage, const Device&) {
            const int64_t given = stage.input().shape[0];
            return Point::gather(
                cat("return in0(max(min(i0, (clw_index)", given / 2, "), i0 - (clw_index)(",
                    length_text(stage.integer("rows"), few_rows), " - ", given, ")), i1);"));
        })
        .split([](const Stage& stage, Piece& piece) {
            const int64_t given = stage.whole().input().shape[0];
            const auto source = [&](int64_t row) {
                return std::max(std::min(row, given / 2), row - (stage.integer("rows") - given));
            };
            piece.follow(0, 1, 1);
            piece.inputs[0].set(0, source(piece.output.start[0]),
                                source(piece.output.end(0) - 1) + 1);
        });
}

WindowShape undone_window(const Stage& stage, int64_t size) {
    return {stage.text("window"), size, false, stage.real("beta"), stage.real("alpha")};
}

Point weights_point(const Stage& stage, const Device& /*device*/) {
    const Shape shape = stage.integers("shape");
    const int64_t size = shape[1];
    const int64_t hop = stage.integer("hop");
    const auto window = undone_window(stage, size).coefficients(0, size);
    const auto sample = [&](int64_t i) { return i / size * hop + i % size; };
    std::vector<double> squares((shape[0] - 1) * hop + size);
    std::vector<double> weights(shape[0] * size);
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
        squares[sample(i)] += window[i % size] * window[i % size];
    }
    for (int64_t i = 0; i < std::ssize(weights); ++i) {
        const double sum = squares[sample(i)];
        weights[i] = stage.real("gain") * window[i % size] / (sum > least_squares ? sum : 1);
    }
    Point point = Point::value("return table0[i];", 0);
    point.tables.push_back(Table::rounded(stage.dtype("dtype"), weights));
    return point;
}

void add_weights(Plugin& plugin) {
    plugin.operation("overlap_weights", "A table of the factors that undo a window.")
        .flags(CLW_OP_PRIVATE)
        .required<Shape>("shape", "Of the frames")
        .required<int64_t>("hop", "As for overlap_add", positive_length)
        .choice("window", window_kinds(), "As for overlap_add")
        .required<double>("beta", "As for overlap_add")
        .required<double>("alpha", "As for overlap_add")
        .required<double>("gain", "Multiplies the factors")
        .required<Dtype>("dtype", "Of the factors")
        .infer([](const Stage& stage) {
            return ArrayType(stage.dtype("dtype"), stage.integers("shape"));
        })
        .point(weights_point);
}

/// For so many frames: the window, over the sum of the windows' squares. A table saves a launch,
/// but cannot be cut to fit the memory.
Array weights_of(int64_t frames, const Stage& stage, Subgraph& graph) {
    const ArrayType& x = stage.input();
    const int64_t size = x.shape.back();
    const int64_t hop = std::min(stage.integer("hop"), size);
    const WindowShape shape = undone_window(stage, size);
    const double gain = window_divisor(shape, stage.text("scaling"), x, x.rank() - 1);
    if (frames * size <= most_tabled_weights) {
        return graph.add("overlap_weights", {},
                         options({{"shape", Shape{frames, size}},
                                  {"hop", hop},
                                  {"window", shape.kind},
                                  {"beta", shape.beta},
                                  {"alpha", shape.alpha},
                                  {"gain", gain},
                                  {"dtype", real_of(x.dtype)}}));
    }
    const Value window =
        options({{"kind", shape.kind}, {"beta", shape.beta}, {"alpha", shape.alpha}});
    Array y = graph.add(
        "generate", {},
        options({{"shape", Shape{frames, size}}, {"expr", "1"}, {"dtype", real_of(x.dtype)}}));
    const auto then = [&](const char* operation, const Value& settings) {
        y = graph.add(operation, {y}, settings);
    };
    then("window", window);
    then("window", window);
    then("overlap_add", options({{"hop", hop}}));
    then("frame", options({{"size", size}, {"hop", hop}}));
    then("map", options({{"expr", cat(gain, " / where(x > ", least_squares, ", x, 1)")}}));
    then("window", window);
    return y;
}

/// The frames far from the ends all have the same weights, so a few frames give those of any count.
Array weighted_frames(const Stage& stage, Subgraph& graph) {
    const ArrayType& x = stage.input();
    const int64_t frames = x.shape[x.rank() - 2];
    const int64_t few = std::min(frames, 2 * ceil_div(x.shape.back(), stage.integer("hop")) - 1);
    const Array weights = graph.add("repeat_middle_row", {weights_of(few, stage, graph)},
                                    options({{"rows", frames}}));
    return graph.add("map", {Subgraph::input(), weights}, options({{"expr", "x * y"}}));
}

/// Where the frames over one sample outgrow the memory, each position within a hop is summed apart:
/// it has one sample in each hop of a frame.
void expand_overlap_add(const Stage& stage, Subgraph& graph) {
    const ArrayType& x = stage.input();
    if (x.count() == 0 || x.count() == unknown) {
        return;
    }
    if (stage.text("window") != "none") {
        graph.output(graph.add("overlap_add", {weighted_frames(stage, graph)},
                               options({{"hop", stage.value("hop")}})));
        return;
    }
    const int64_t frames = x.shape[x.rank() - 2];
    const int64_t size = x.shape.back();
    const int64_t hop = stage.integer("hop");
    const int64_t hops = ceil_div(size, hop);
    const int64_t overlapping = std::min(hops, frames);
    if (hop == 1 || overlapping == 1 ||
        overlapping * size <= graph.device().memory_bytes / 4 / size_of(x.dtype)) {
        return;
    }
    const int64_t signals = x.count() / (frames * size);
    Array y = Subgraph::input();
    const auto then = [&](const char* operation, const Value& settings) {
        y = graph.add(operation, {y}, settings);
    };
    then("pad", options({{"axis", -1}, {"after", hops * hop - size}}));
    then("reshape", options({{"shape", Shape{signals, frames, hops, hop}}}));
    then("transpose", options({{"axes", Shape{0, 3, 1, 2}}}));
    then("overlap_add", options({{"hop", 1}}));
    then("transpose", options({{"axes", Shape{0, 2, 1}}}));
    then("reshape", options({{"shape", Shape{signals, -1}}}));
    then("slice", options({{"axis", 1}, {"stop", stage.output().shape.back()}}));
    then("reshape", options({{"shape", stage.output().shape}}));
    graph.output(y);
}

} // namespace

void add_overlap_add(Plugin& plugin) {
    auto windows = window_kinds();
    windows.insert(windows.begin(), "none");
    plugin
        .operation("overlap_add", "Joins [..., frames, size] into (frames - 1) * hop + size "
                                  "samples, summing where frames overlap.")
        .input("x")
        .required<int64_t>("hop", "Samples from one frame's start to the next", positive_length)
        .choice("window", windows,
                "Undoes this window: multiplies the frames by it again, and divides each sample by "
                "the sum of its squares there, if that exceeds 1e-10")
        .choice("scaling", window_scalings(), "The window's `scaling`, to undo too")
        .option<double>("beta", default_beta, "For the window kaiser", Range{0, largest_beta})
        .option<double>("alpha", default_alpha, "For the window tukey", Range{0, 1})
        .stream(overlap_add_streaming)
        .infer(infer_overlap_add)
        .expand(expand_overlap_add)
        .point(overlap_add_point)
        .split(split_overlap_add);
    add_repetition(plugin);
    add_weights(plugin);
}

} // namespace clweave::arrays
