// The operation `pad`. An offset is a position on the padded axis, counted from the input's start.
#include "operations.hpp"

namespace clweave::arrays {
namespace {

struct Padding {
    std::string mode;
    size_t axis;
    int64_t length; ///< of the input
    int64_t before;
    int64_t after;

    explicit Padding(const Stage& stage)
        : mode(stage.text("mode")), axis(stage.input().axis(stage.integer("axis"))),
          length(stage.input().shape[axis]), before(stage.integer("before")),
          after(stage.integer("after")) {}

    [[nodiscard]] bool mirrors() const { return mode == "reflect" || mode == "symmetric"; }
    /// Whether each end holds at most one copy of the input.
    [[nodiscard]] bool is_short() const { return std::max(before, after) < length; }
};

ArrayType infer_pad(const Stage& stage) {
    const Padding pad(stage);
    if (pad.length == 0 && pad.mode != "constant" && pad.before + pad.after != 0) {
        throw invalid("axis ", pad.axis, " of ", shape_text(stage.input().shape),
                      " is empty, so it has nothing to repeat; only mode: constant can pad it")
            .at("mode");
    }
    ArrayType result = resized(stage.input(), pad.axis,
                               [&](int64_t length) { return pad.before + length + pad.after; });
    result.axes[pad.axis].start -= static_cast<double>(pad.before) * result.axes[pad.axis].step;
    return result;
}

/// The statements that move `offset` to the element which it repeats.
std::string folding_statements(const Padding& pad) {
    const int64_t n = pad.length;
    const int64_t doubled_edge = pad.mode == "symmetric" ? 1 : 0;
    const auto by_mode = [&](const std::string& mirrored, const std::string& wrapped, int64_t end) {
        return pad.mirrors() ? mirrored : pad.mode == "wrap" ? wrapped : length_text(end);
    };
    std::string text;
    if (!pad.is_short() && pad.mode != "edge") {
        const int64_t period = pad.mirrors() ? std::max<int64_t>(2 * (n - 1 + doubled_edge), 1) : n;
        text = cat("offset %= ", period, ";\noffset += offset < 0 ? ", period, " : 0;\n");
    } else {
        text = cat("offset = offset >= 0 ? offset : ",
                   by_mode(cat("-offset - ", doubled_edge), cat("offset + ", length_text(n)), 0),
                   ";\n");
    }
    if (pad.after != 0 || !pad.is_short()) {
        text += cat("offset = offset < ", length_text(n), " ? offset : ",
                    by_mode(cat(length_text(2 * n - 2 + doubled_edge), " - offset"),
                            cat("offset - ", length_text(n)), n - 1),
                    ";\n");
    }
    return text;
}

Point pad_point(const Stage& stage, const Device& /*device*/) {
    if (stage.input().count() == 0) {
        return all_zeros();
    }
    const Padding pad(stage);
    auto from = coordinate_names(stage.input().rank());
    const auto own = std::exchange(from[pad.axis], "offset");
    const auto offset = cat("clw_index offset = ", own, " - ", pad.before, ";\n");
    if (pad.mode != "constant") {
        return Point::gather(cat(offset, folding_statements(pad), "return ", element(from), ';'));
    }
    const auto inside = pad.after != 0
                            ? cat("(clw_uindex)offset < (clw_uindex)", length_text(pad.length))
                            : "offset >= 0";
    return Point::gather(cat(offset, "return ", inside, " ? ", element(from), " : (clw_out)(0);"));
}

Streaming pad_streaming(const Stage& stage) {
    const Padding pad(stage);
    if (pad.length != unknown) {
        return {};
    }
    if (pad.mode == "constant") {
        return {.history = pad.before, .ahead = -pad.before};
    }
    if (pad.mode == "wrap") {
        throw invalid("joins the stream's end to its start; use another mode");
    }
    return {.history = pad.before + 2 * pad.after, .ahead = pad.mirrors() ? pad.before : 0};
}

void split_pad(const Stage& stage, Piece& piece) {
    const Padding pad(stage);
    const int64_t n = pad.length;
    const int64_t first = piece.output.start[pad.axis] - pad.before;
    const int64_t end = first + piece.output.shape[pad.axis];
    piece.follow_except(0, pad.axis);
    if (pad.mode == "constant") {
        piece.inputs[0].set(pad.axis, first, end);
    } else if (pad.mode == "edge") {
        piece.inputs[0].set(pad.axis, std::min(first, n - 1), std::max<int64_t>(end, 1));
    } else if (first > -n && end < 2 * n) {
        // The hull of what the stretch needs before the input, inside it, and after it.
        int64_t low = n;
        int64_t high = 0;
        for (const int64_t copy : {-1, 0, 1}) {
            const int64_t from = std::max<int64_t>(first - copy * n, 0);
            const int64_t to = std::min(end - copy * n, n);
            const bool is_mirrored = copy != 0 && pad.mirrors();
            low = from < to ? std::min(low, is_mirrored ? n - to - 1 : from) : low;
            high = from < to ? std::max(high, is_mirrored ? n - from + 1 : to) : high;
        }
        piece.inputs[0].set(pad.axis, low, high);
    }
}

/// A chunk across a seam of `wrap` needs both ends of the axis. Where it cannot hold all of that
/// axis, the ends are cut out first.
void expand_pad(const Stage& stage, Subgraph& graph) {
    const Padding pad(stage);
    if (pad.mode != "wrap" || !pad.is_short() ||
        fits_in_a_chunk(pad.length * size_of(stage.input().dtype), graph.device())) {
        return;
    }
    const auto part = [&](const char* end, int64_t at) {
        return graph.add("slice", {Subgraph::input()}, options({{"axis", pad.axis}, {end, at}}));
    };
    graph.output(graph.add(
        "concat",
        {part("start", pad.length - pad.before), Subgraph::input(), part("stop", pad.after)},
        options({{"axis", pad.axis}})));
}

} // namespace

void add_pad(Plugin& plugin) {
    plugin.operation("pad", "Lengthens one axis at its ends, as numpy.pad.")
        .input("x")
        .option<int64_t>("axis", -1, "Axis to lengthen")
        .option<int64_t>("before", 0, "Elements to add before the first", any_length)
        .option<int64_t>("after", 0, "Elements to add after the last", any_length)
        .choice(
            "mode", {"constant", "edge", "reflect", "symmetric", "wrap"},
            "What to add. In that order, `a b c` goes on as `0 0`, `c c`, `b a`, `c b` or `a b`")
        .flags(CLW_OP_FLOAT16)
        .stream(pad_streaming)
        .infer(infer_pad)
        .expand(expand_pad)
        .point(pad_point)
        .split(split_pad);
}

} // namespace clweave::arrays
