// The operation `frame`.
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
}

} // namespace clweave::arrays
