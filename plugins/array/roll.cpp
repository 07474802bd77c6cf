// The operation `roll`.
#include "operations.hpp"

namespace clweave::arrays {
namespace {

/// The axis and the shift of each roll. One of either option serves for all.
std::vector<std::pair<size_t, int64_t>> asked_rolls(const Stage& stage) {
    const Shape shifts = stage.integers("shift");
    const Shape axes = stage.integers("axis");
    if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
        throw invalid("there are ", shifts.size(), " shifts for ", axes.size(),
                      " axes; give one shift, or one for each axis")
            .at("shift");
    }
    std::vector<std::pair<size_t, int64_t>> rolls;
    for (size_t k = 0; k < (shifts.size() == 1 ? axes.size() : shifts.size()); ++k) {
        rolls.emplace_back(stage.input().axis(axes[k % axes.size()]), shifts[k % shifts.size()]);
    }
    return rolls;
}

/// How far each axis rolls toward its end, from 0 up to its length.
Shape roll_distances(const Stage& stage) {
    Shape by(stage.input().rank());
    for (const auto& [axis, shift] : asked_rolls(stage)) {
        const int64_t length = std::max<int64_t>(stage.input().shape[axis], 1);
        by[axis] = (by[axis] + shift % length + length) % length;
    }
    return by;
}

Point roll_point(const Stage& stage, const Device& /*device*/) {
    const Shape by = roll_distances(stage);
    auto from = coordinate_names(by.size());
    auto to = from;
    for (size_t axis = 0; axis < by.size(); ++axis) {
        if (by[axis] != 0) {
            const auto moved = length_text(by[axis]);
            const auto rest = length_text(stage.input().shape[axis] - by[axis]);
            from[axis] += cat(" + (i", axis, " < ", moved, " ? ", rest, " : -", moved, ')');
            to[axis] += cat(" + (i", axis, " < ", rest, " ? ", moved, " : -", rest, ')');
        }
    }
    return Point::gather(cat("return ", element(from), ';'), cat("put(", join(to), ");"));
}

void split_roll(const Stage& stage, Piece& piece) {
    const Shape by = roll_distances(stage);
    for (size_t axis = 0; axis < by.size(); ++axis) {
        const int64_t length = stage.input().shape[axis];
        const int64_t first = (piece.output.start[axis] + length - by[axis]) % length;
        // A stretch that wraps needs both ends, and so the whole axis.
        if (const int64_t end = first + piece.output.shape[axis]; end <= length) {
            piece.inputs[0].set(axis, first, end);
        }
    }
}

/// Where a chunk cannot hold the rolled axes whole, each becomes its two parts, swapped.
void expand_roll(const Stage& stage, Subgraph& graph) {
    const Shape by = roll_distances(stage);
    const Shape& shape = stage.input().shape;
    int64_t bytes = size_of(stage.input().dtype);
    for (size_t axis = 0; axis < by.size(); ++axis) {
        bytes *= by[axis] != 0 ? shape[axis] : 1;
    }
    if (fits_in_a_chunk(bytes, graph.device())) {
        return;
    }
    Array x = Subgraph::input();
    for (size_t axis = 0; axis < by.size(); ++axis) {
        if (const int64_t cut = shape[axis] - by[axis]; by[axis] != 0) {
            const Array head = graph.add("slice", {x}, options({{"axis", axis}, {"stop", cut}}));
            const Array tail = graph.add("slice", {x}, options({{"axis", axis}, {"start", cut}}));
            x = graph.add("concat", {tail, head}, options({{"axis", axis}}));
        }
    }
    graph.output(x);
}

} // namespace

void add_roll(Plugin& plugin) {
    plugin
        .operation("roll", "Moves elements toward the end of an axis, as numpy.roll. Those that "
                           "pass the end come back at the start.")
        .input("x")
        .required<Shape>("shift", "Places to move, or a list with one for each axis")
        .option<Shape>("axis", Shape{-1}, "Axis or axes to roll")
        .flags(CLW_OP_LATER_BUILT_IN | CLW_OP_FLOAT16)
        .infer([](const Stage& stage) {
            asked_rolls(stage);
            return stage.input();
        })
        .stream([](const Stage& stage) {
            for (const auto& roll : asked_rolls(stage)) {
                stream_across(stage.input(), {roll.first});
            }
            return Streaming{};
        })
        .expand(expand_roll)
        .point(roll_point)
        .split(split_roll)
        .example("[{op: random, shape: [7, 33]}, {op: roll, shift: [2, -5], axis: [0, 1]}]");
}

} // namespace clweave::arrays
