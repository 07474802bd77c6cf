// take_along_axis: each element of the result has an index of its own.
#include "operations.hpp"

#include <clweave/sdk/stream.hpp>

namespace clweave::arrays {
namespace {

ArrayType infer_take_along(const Stage& stage) {
    ArrayType x = stage.input(0);
    const ArrayType& indices = stage.input(1);
    const size_t axis = x.axis(stage.integer("axis"));
    if (indices.rank() != x.rank()) {
        throw invalid("the indices ", shape_text(indices.shape), " must have as many axes as ",
                      shape_text(x.shape), "; reshape one of them, with lengths of 1 to broadcast")
            .at("in");
    }
    erase_axis(x, axis);
    insert_axis(x, axis, 1);
    return bounded_by(broadcast({x, indices}, x.dtype), {x, indices});
}

std::vector<std::string> broadcast_coordinates(const ArrayType& input) {
    auto names = coordinate_names(input.rank());
    for (size_t axis = 0; axis < input.rank(); ++axis) {
        names[axis] = input.shape[axis] == 1 ? "0" : names[axis];
    }
    return names;
}

Point take_along_point(const Stage& stage, const Device& /*device*/) {
    const ArrayType& x = stage.input();
    const size_t axis = x.axis(stage.integer("axis"));
    const int64_t length = x.shape[axis];
    auto from = broadcast_coordinates(x);
    from[axis] = "(clw_index)position";
    Point point = Point::gather(
        cat("ulong position = ", element(broadcast_coordinates(stage.input(1)), 1), ";\n",
            is_signed(stage.input(1).dtype)
                ? cat("position += (long)position < 0 ? ", length_text(length, few_rows), " : 0;\n")
                : "",
            "if (position >= ", length_text(length, few_rows),
            ") { clw_fail(); position = 0; }\nreturn ",
            length != 0 ? element(from) : "(clw_out)(0)", ';'));
    point.failure = cat("an index is out of range for axis ", axis, " of ", shape_text(x.shape),
                        length != 0 ? cat("; keep them within ", -length, " to ", length - 1)
                                    : ", which is empty");
    return point;
}

} // namespace

void add_take_along_axis(Plugin& plugin) {
    plugin
        .operation("take_along_axis",
                   "Picks elements along an axis with an index for each, as numpy.take_along_axis. "
                   "An index out of range fails the run.")
        .input("x", all_types, "Array to pick from")
        .input("indices", integer_types,
               "Positions, with as many axes as x; the other axes broadcast, and negative "
               "positions count from the end")
        .option<int64_t>("axis", -1, "Axis to pick along")
        .flags(CLW_OP_LATER_BUILT_IN | CLW_OP_FLOAT16)
        .infer(infer_take_along)
        .point(take_along_point)
        .stream([](const Stage& stage) {
            return stream_across(stage.input(), {stage.input().axis(stage.integer("axis"))});
        })
        .split([](const Stage& stage, Piece& piece) {
            const size_t axis = stage.input().axis(stage.integer("axis"));
            piece.broadcast(0);
            piece.inputs[0].set(axis, 0, stage.input().shape[axis]);
            piece.broadcast(1);
        });
}

} // namespace clweave::arrays
