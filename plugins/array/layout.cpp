// Operations that rearrange one array: reshape, transpose and slice.
#include "operations.hpp"

#include <numeric>

namespace clweave::arrays {
namespace {

/// The axis of `shape` keeps a unit if it is all of an axis of `x`, or a piece of one.
Axis reshaped_axis(const ArrayType& x, const Shape& shape, size_t axis) {
    const int64_t stride = element_count(shape, axis + 1);
    const int64_t span = stride * shape[axis];
    for (size_t k = 0; k < x.rank(); ++k) {
        const int64_t old_stride = element_count(x.shape, k + 1);
        const int64_t old_span = old_stride * x.shape[k];
        if (stride == old_stride && span == old_span) {
            return x.axes[k];
        }
        if (shape[axis] > 1 && !x.axes[k].unit.empty() && stride % old_stride == 0 &&
            old_span % span == 0) {
            const int64_t skipped = stride / old_stride;
            Axis piece = span == old_span ? x.axes[k] : Axis{x.axes[k].unit};
            piece.step = x.axes[k].step * static_cast<double>(skipped);
            piece.centre =
                (piece.unit == "Hz" ? span == old_span : skipped == 1) ? x.axes[k].centre : 0;
            return piece;
        }
    }
    return {};
}

/// The axes of `shape`, whose -1 stands for whatever fits.
std::vector<Axis> reshaped_axes(ArrayType x, Shape shape, int64_t fixed) {
    // Every length that can be reshaped gives the same units, so a short one stands in.
    std::ranges::replace(x.shape, unknown, 2 * fixed);
    std::vector<Axis> axes(shape.size());
    if (x.count() != 0) {
        std::ranges::replace(shape, -1, x.count() / fixed);
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            axes[axis] = reshaped_axis(x, shape, axis);
        }
    }
    return axes;
}

ArrayType infer_reshape(const Stage& stage) {
    const ArrayType& x = stage.input();
    Shape shape = stage.integers("shape");
    const auto asked = cat('[', join(shape), ']');
    if (std::ranges::count(shape, -1) > 1) {
        throw invalid(asked, " has more than one -1; give the other lengths").at("shape");
    }
    ArrayType result(x.dtype, shape);
    result.rate = x.rate;
    const bool has_free_length = std::erase(shape, -1) != 0;
    const int64_t fixed = element_count(shape);
    if (has_free_length && fixed == 0) {
        throw invalid("-1 has no meaning beside a length of 0; give every length").at("shape");
    }
    if (!x.known()) {
        if (has_free_length) {
            result.bound = ceil_div(most_elements(x), fixed);
            result.axes = reshaped_axes(x, result.shape, fixed);
        }
        return result;
    }
    if (has_free_length ? x.count() % fixed != 0 : x.count() != fixed) {
        throw invalid("cannot reshape the ", x.count(), " elements of ", shape_text(x.shape),
                      " to ", asked, "; change the shape, or slice or pad first")
            .at("shape");
    }
    if (has_free_length) {
        std::ranges::replace(result.shape, -1, x.count() / fixed);
    }
    result.axes = reshaped_axes(x, result.shape, fixed);
    return result;
}

Streaming reshape_streaming(const Stage& stage) {
    const Shape& from = stage.input().shape;
    const Shape& to = stage.output().shape;
    const size_t before = stream_axis(stage.input()).value();
    const auto after = stream_axis(stage.output());
    if (!after || element_count(from, 0, before) != element_count(to, 0, *after) ||
        stage.input().count() == 0) {
        throw invalid("needs the stream's length to place its elements; the -1 must stay where the "
                      "stream's axis is");
    }
    const int64_t row_before = element_count(from, before + 1);
    const int64_t row_after = element_count(to, *after + 1);
    const int64_t common = std::gcd(row_before, row_after);
    return {.step = row_after / common, .results = row_before / common};
}

/// For each axis of the result, the input's axis.
std::vector<size_t> permutation(const Stage& stage) {
    const ArrayType& x = stage.input();
    std::vector<size_t> reversed(x.rank());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    if (!stage.has("axes")) {
        return reversed;
    }
    std::vector<size_t> order;
    for (const int64_t axis : stage.integers("axes")) {
        order.push_back(x.axis(axis, "axes"));
    }
    if (!std::ranges::is_permutation(order, reversed)) {
        throw invalid(stage.value("axes"), " must name each axis of ", shape_text(x.shape),
                      " once, as [", join(reversed), "] does")
            .at("axes");
    }
    return order;
}

ArrayType infer_transpose(const Stage& stage) {
    const ArrayType& x = stage.input();
    const auto order = permutation(stage);
    ArrayType result = x;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
        result.shape[axis] = x.shape[order[axis]];
        result.axes[axis] = x.axes[order[axis]];
    }
    return result;
}

Point transpose_point(const Stage& stage, const Device& /*device*/) {
    const auto order = permutation(stage);
    if (std::ranges::is_sorted(order)) {
        return Point::reshape();
    }
    const auto names = coordinate_names(order.size());
    auto from = names;
    auto to = names;
    for (size_t axis = 0; axis < order.size(); ++axis) {
        from[order[axis]] = names[axis];
        to[axis] = names[order[axis]];
    }
    return Point::gather(cat("return ", element(from), ';'), cat("put(", join(to), ");"));
}

void split_transpose(const Stage& stage, Piece& piece) {
    const auto order = permutation(stage);
    for (size_t axis = 0; axis < order.size(); ++axis) {
        piece.follow(0, order[axis], axis);
    }
}

struct Slice {
    int64_t start;
    int64_t step;
    int64_t count;
};

/// Python's slice.indices(length).
Slice resolve_slice(const Stage& stage, int64_t length) {
    const int64_t step = std::clamp(stage.integer("step"), -longest, longest);
    if (step == 0) {
        throw invalid("the step is 0; use 1 for every element, or -1 to reverse").at("step");
    }
    const int64_t low = step > 0 ? 0 : -1;
    const int64_t high = length + low;
    const auto position = [&](const char* name, int64_t fallback) {
        if (!stage.has(name)) {
            return fallback;
        }
        const int64_t given = stage.integer(name);
        return std::clamp(given < 0 ? given + length : given, low, high);
    };
    const int64_t start = position("start", step > 0 ? low : high);
    const int64_t stop = position("stop", step > 0 ? high : low);
    const int64_t distance = std::max<int64_t>(step > 0 ? stop - start : start - stop, 0);
    return {start, step, ceil_div(distance, std::abs(step))};
}

ArrayType infer_index(const Stage& stage, size_t axis) {
    ArrayType x = stage.input();
    const int64_t index = stage.integer("index");
    const int64_t length = x.shape[axis];
    if (stage.has("start") || stage.has("stop") || stage.integer("step") != 1) {
        throw invalid("'index' picks one position; remove 'start', 'stop' and 'step'").at("index");
    }
    if (length != unknown && (index < -length || index >= length)) {
        throw invalid("index ", index, " is out of range for axis ", axis, " of ",
                      shape_text(x.shape),
                      length != 0 ? cat("; use ", -length, " to ", length - 1) : ", which is empty")
            .at("index");
    }
    erase_axis(x, axis);
    return x;
}

/// x[k] is x[k:k + 1] without that axis.
void expand_index(const Stage& stage, Subgraph& graph) {
    if (!stage.has("index")) {
        return;
    }
    const size_t axis = stage.input().axis(stage.integer("axis"));
    const int64_t index = stage.integer("index");
    const int64_t start = index < 0 ? index + stage.input().shape[axis] : index;
    const Array kept = graph.add("slice", {Subgraph::input()},
                                 options({{"axis", axis}, {"start", start}, {"stop", start + 1}}));
    graph.output(graph.add("reshape", {kept}, options({{"shape", stage.output().shape}})));
}

bool counts_from_the_start(const Stage& stage) {
    const auto is_negative = [&](const char* name) {
        return stage.has(name) && stage.integer(name) < 0;
    };
    return !is_negative("start") && !is_negative("index") && !is_negative("step");
}

Streaming slice_streaming(const Stage& stage) {
    if (stage.input().shape[stage.input().axis(stage.integer("axis"))] != unknown) {
        return {};
    }
    if (!counts_from_the_start(stage)) {
        throw invalid("counts from the stream's end");
    }
    if (stage.has("index")) {
        return {.kind = Streaming::Kind::expands};
    }
    const Slice slice = resolve_slice(stage, longest);
    const bool has_limit = stage.has("stop") && stage.integer("stop") >= 0;
    // A row exists only once those have come that a negative stop leaves out.
    const int64_t left_out =
        stage.has("stop") && !has_limit ? -std::max(stage.integer("stop"), -longest) : 0;
    return {.step = slice.step,
            .history = -slice.start,
            .ahead = slice.start + left_out + 1 - slice.step,
            .limit = has_limit ? slice.count : unknown};
}

ArrayType infer_slice(const Stage& stage) {
    ArrayType x = stage.input();
    const size_t axis = x.axis(stage.integer("axis"));
    if (stage.has("index")) {
        return infer_index(stage, axis);
    }
    const bool known = x.shape[axis] != unknown;
    // A stream is long enough for any start.
    const int64_t most = x.bound == 0 && counts_from_the_start(stage) ? longest : x.bound;
    const Slice slice = resolve_slice(stage, known ? x.shape[axis] : most);
    if (known) {
        x.shape[axis] = slice.count;
    } else {
        x.bound = ceil_div(x.bound, std::abs(slice.step));
    }
    if (holds_samples(x, axis)) {
        x.rate /= static_cast<double>(std::abs(slice.step));
    }
    x.axes[axis].start += static_cast<double>(slice.start) * x.axes[axis].step;
    x.axes[axis].step *= static_cast<double>(slice.step);
    return x;
}

Point slice_point(const Stage& stage, const Device& /*device*/) {
    const ArrayType& x = stage.input();
    const size_t axis = x.axis(stage.integer("axis"));
    const Slice slice = resolve_slice(stage, x.shape[axis]);
    const int64_t stride = slice.count > 1 ? std::abs(slice.step) : 1;
    const bool forward = slice.step > 0;
    auto from = coordinate_names(x.rank());
    auto to = from;
    const std::string own = from[axis];
    const auto start = length_text(slice.start);
    const auto count = is_argument(x.shape[axis], few_samples) ? argument_text(slice.count)
                                                               : length_text(slice.count);
    from[axis] = cat(start, forward ? " + " : " - ", own, " * ", stride);
    to[axis] = cat("offset / ", stride);
    const auto offset = forward ? cat(own, " - ", start) : cat(start, " - ", own);
    return Point::gather(cat("return ", element(from), ';'),
                         cat("const clw_index offset = ", offset, ";\nif (offset >= 0 && offset % ",
                             stride, " == 0 && ", to[axis], " < ", count, ") { put(", join(to),
                             "); }"));
}

void split_slice(const Stage& stage, Piece& piece) {
    const size_t axis = stage.input().axis(stage.integer("axis"));
    const Slice slice = resolve_slice(stage, stage.input().shape[axis]);
    const int64_t first = slice.start + piece.output.start[axis] * slice.step;
    const int64_t last = slice.start + (piece.output.end(axis) - 1) * slice.step;
    piece.follow_except(0, axis);
    piece.inputs[0].set(axis, std::min(first, last), std::max(first, last) + 1);
}

} // namespace

void add_layout(Plugin& plugin) {
    plugin.operation("reshape", "Gives the same elements, in row-major order, another shape.")
        .input("x")
        .required<Shape>("shape", "Length of each axis; one may be -1, for whatever fits",
                         Range{-1, any_length.maximum})
        .flags(CLW_OP_FLOAT16)
        .stream(reshape_streaming)
        .infer(infer_reshape)
        .point([](const Stage&, const Device&) { return Point::reshape(); });

    plugin.operation("transpose", "Reorders the axes, as numpy.transpose.")
        .input("x")
        .optional<Shape>("axes", "The input's axis for each axis of the result; reversed if absent")
        .flags(CLW_OP_FLOAT16)
        .stream()
        .infer(infer_transpose)
        .point(transpose_point)
        .split(split_transpose);

    plugin
        .operation("slice", "Keeps `start:stop:step` of one axis, as Python does: negative "
                            "positions count from the end, and those past an end are clipped.")
        .input("x")
        .option<int64_t>("axis", -1, "Axis to cut")
        .optional<int64_t>("start", "First position; if absent, the end that `step` leaves from")
        .optional<int64_t>("stop", "Position to stop before; if absent, runs to the far end")
        .option<int64_t>("step", 1, "Distance between kept elements; a negative one goes backward")
        .optional<int64_t>(
            "index", "In place of a range: keeps this position and drops the axis, as x[index]")
        .flags(CLW_OP_FLOAT16)
        .stream(slice_streaming)
        .infer(infer_slice)
        .expand(expand_index)
        .point(slice_point)
        .split(split_slice);
}

} // namespace clweave::arrays
