// Short-time processing: frame and overlap_add.
#include "kernels.hpp"
#include "operations.hpp"

namespace clweave::arrays {
namespace {

int64_t frame_hop(const Stage& stage) { return stage.integer(stage.has("hop") ? "hop" : "size"); }

ArrayType infer_frame(const Stage& stage) {
    const ArrayType& x = stage.input();
    const size_t axis = last_axis(x);
    const int64_t size = stage.integer("size");
    const int64_t hop = frame_hop(stage);
    if (x.shape[axis] != unknown && x.shape[axis] < size) {
        const bool is_table = x.rank() == 2 && x.shape[0] >= size;
        throw invalid("a frame of ", size, " is longer than the signal, whose last axis has ",
                      x.shape[axis], " samples; ",
                      is_table ? "if the signals are columns, transpose first, or else " : "",
                      "use a smaller size, or pad the signal first")
            .at("size");
    }
    ArrayType result = resized(x, axis, [&](int64_t length) { return (length - size) / hop + 1; });
    result.axes[axis].step *= static_cast<double>(hop);
    // A tuning belongs to the samples in time, and to the first position in frequency.
    const double centre =
        x.axes[axis].unit == "Hz" ? 0 : std::exchange(result.axes[axis].centre, 0);
    insert_axis(result, axis + 1, size, {x.axes[axis].unit, 0, x.axes[axis].step, 0, centre});
    return result;
}

Point frame_point(const Stage& stage, const Device& /*device*/) {
    const size_t axis = last_axis(stage.input());
    const int64_t hop = std::min(frame_hop(stage), stage.input().shape[axis]);
    auto from = coordinate_names(axis + 1);
    from[axis] += cat(" * ", hop, " + i", axis + 1);
    return Point::gather(cat(axis > 0 && is_argument(stage.input().shape[axis], few_samples)
                                 ? stride_comment(stage.input().shape[axis]) +
                                       stride_comment(stage.output().shape[axis])
                                 : "",
                             "return ", element(from), ';'));
}

void split_frame(const Stage& stage, Piece& piece) {
    const size_t axis = last_axis(stage.input());
    const Region& frames = piece.output;
    for (size_t outer = 0; outer < axis; ++outer) {
        piece.follow(0, outer, outer);
    }
    piece.inputs[0].set(axis, frames.start[axis] * frame_hop(stage) + frames.start[axis + 1],
                        (frames.end(axis) - 1) * frame_hop(stage) + frames.end(axis + 1));
}

Streaming frame_streaming(const Stage& stage) {
    if (stage.input().shape.back() != unknown) {
        return {};
    }
    return {.step = frame_hop(stage), .ahead = stage.integer("size") - frame_hop(stage)};
}

ArrayType infer_overlap_add(const Stage& stage) {
    const ArrayType& x = stage.input();
    if (x.rank() < 2) {
        throw invalid("needs frames, [..., frames, size], but got ", shape_text(x.shape),
                      "; put a frame stage before it");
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

/// Where the frames over one sample outgrow the memory, each position within a hop is summed apart:
/// it has one sample in each hop of a frame.
void expand_overlap_add(const Stage& stage, Subgraph& graph) {
    const ArrayType& x = stage.input();
    if (x.count() == 0 || x.count() == unknown) {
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

void add_frames(Plugin& plugin) {
    plugin
        .operation("frame", "Cuts the last axis into frames, giving [..., frames, size]. An "
                            "incomplete frame at the end is dropped.")
        .input("x")
        .required<int64_t>("size", "Samples in a frame", positive_length)
        .optional<int64_t>("hop", "Samples from one frame's start to the next; `size` if absent",
                           positive_length)
        .flags(CLW_OP_FLOAT16)
        .stream(frame_streaming)
        .infer(infer_frame)
        .point(frame_point)
        .split(split_frame);

    plugin
        .operation("overlap_add", "Joins [..., frames, size] into (frames - 1) * hop + size "
                                  "samples, summing where frames overlap.")
        .input("x")
        .required<int64_t>("hop", "Samples from one frame's start to the next", positive_length)
        .stream(overlap_add_streaming)
        .infer(infer_overlap_add)
        .expand(expand_overlap_add)
        .point(overlap_add_point)
        .split(split_overlap_add);
}

} // namespace clweave::arrays
