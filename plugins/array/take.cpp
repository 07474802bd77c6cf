// take. An axis too long for the memory is looked up in each of its blocks by take_blocks, which
// gives a zero where the index is in another block, and take_joined picks among those.
#include "operations.hpp"

namespace clweave::arrays {
namespace {

ArrayType infer_take(const Stage& stage) {
    ArrayType result = stage.input(0);
    const ArrayType& indices = stage.input(1);
    const size_t axis = result.axis(stage.integer("axis"));
    erase_axis(result, axis);
    const ArrayType rest = result;
    for (size_t k = 0; k < indices.rank(); ++k) {
        insert_axis(result, axis + k, indices.shape[k], indices.axes[k]);
    }
    return bounded_by(result, {rest, indices});
}

/// The result's axes from `first` to before `end` are those of the indices.
struct IndexAxes {
    size_t first;
    size_t end;

    /// `stage` is a `take`, or has an axis of blocks before the rest.
    static IndexAxes of(const Stage& stage, size_t skipped = 0) {
        const size_t axis = skipped + stage.input().axis(stage.integer("axis"));
        return {axis, axis + stage.input(1).rank()};
    }
};

/// The statements that leave in `position` the index at the output's coordinates.
std::string position_statements(const Stage& stage, const IndexAxes& axes, int64_t length) {
    const auto names = coordinate_names(axes.end);
    const std::vector own(names.begin() + static_cast<ptrdiff_t>(axes.first), names.end());
    return cat("ulong position = ", element(own, 1), ";\n",
               is_signed(stage.input(1).dtype) ? cat("position += (long)position < 0 ? ",
                                                     length_text(length, few_rows), " : 0;\n")
                                               : "");
}

/// The element of x at `position`.
std::string picked(const Stage& stage, const IndexAxes& axes, size_t skipped) {
    auto from = coordinate_names(stage.output().rank());
    const auto at = [&](size_t axis) { return from.begin() + static_cast<ptrdiff_t>(axis); };
    from.insert(from.erase(at(axes.first), at(axes.end)), "(clw_index)position");
    return element({at(skipped), from.end()});
}

Point failing_outside(const std::string& statements, const std::string& value, size_t axis,
                      const Shape& shape) {
    const int64_t length = shape[axis];
    Point point =
        Point::gather(cat(statements,
                          length != 0 ? cat("if (position < ", length_text(length, few_rows),
                                            ") { return ", value, "; }\n")
                                      : "",
                          "clw_fail();\nreturn (clw_out)(0);"));
    point.failure = cat("an index is out of range for axis ", axis, " of ", shape_text(shape),
                        length != 0 ? cat("; keep them within ", -length, " to ", length - 1)
                                    : ", which is empty");
    return point;
}

Point take_point(const Stage& stage, const Device& /*device*/) {
    const IndexAxes axes = IndexAxes::of(stage);
    const Shape& shape = stage.input().shape;
    return failing_outside(position_statements(stage, axes, shape[axes.first]),
                           picked(stage, axes, 0), axes.first, shape);
}

void follow_indices(const IndexAxes& axes, Piece& piece) {
    for (size_t axis = axes.first; axis < axes.end; ++axis) {
        piece.follow(1, axis - axes.first, axis);
    }
}

void follow_take(const Stage& stage, Piece& piece, size_t skipped) {
    const IndexAxes axes = IndexAxes::of(stage, skipped);
    follow_indices(axes, piece);
    for (size_t axis = 0; axis < stage.input().rank(); ++axis) {
        if (axis + skipped != axes.first) {
            piece.follow(0, axis,
                         axis + skipped < axes.first ? axis + skipped
                                                     : axis + skipped + axes.end - axes.first - 1);
        }
    }
}

void expand_take(const Stage& stage, Subgraph& graph) {
    const ArrayType& x = stage.input();
    const size_t axis = x.axis(stage.integer("axis"));
    const int64_t block = std::max<int64_t>(graph.device().memory_bytes / 4 / size_of(x.dtype), 1);
    if (x.shape[axis] <= 2 * block || stage.output().count() == 0 ||
        stage.output().rank() == CLW_MAX_RANK) {
        return;
    }
    Value settings = options({{"axis", axis}, {"block", block}});
    const Array blocks =
        graph.add("take_blocks", {Subgraph::input(0), Subgraph::input(1)}, settings);
    settings.set("shape", x.shape);
    graph.output(graph.add("take_joined", {blocks, Subgraph::input(1)}, settings));
}

Operation& add_block_operation(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .flags(CLW_OP_PRIVATE | CLW_OP_FLOAT16)
        .input("x")
        .input("indices", integer_types)
        .required<int64_t>("axis", "Of the array to pick from")
        .required<int64_t>("block", "Elements of that axis in a block", positive_length);
}

void add_take_blocks(Plugin& plugin) {
    add_block_operation(plugin, "take_blocks", "Picks from each block, along a new first axis.")
        .infer([](const Stage& stage) {
            ArrayType result = infer_take(stage);
            insert_axis(
                result, 0,
                ceil_div(stage.input().shape[stage.integer("axis")], stage.integer("block")));
            return result;
        })
        .point([](const Stage& stage, const Device&) {
            const IndexAxes axes = IndexAxes::of(stage, 1);
            const int64_t length = stage.input().shape[axes.first - 1];
            return Point::gather(cat(position_statements(stage, axes, length), "return position < ",
                                     length, " && position / ", stage.integer("block"), " == i0 ? ",
                                     picked(stage, axes, 1), " : (clw_out)(0);"));
        })
        .split([](const Stage& stage, Piece& piece) {
            const int64_t block = stage.integer("block");
            follow_take(stage, piece, 1);
            piece.inputs[0].set(stage.integer("axis"), piece.output.start[0] * block,
                                piece.output.end(0) * block);
        });
}

void add_take_joined(Plugin& plugin) {
    add_block_operation(plugin, "take_joined", "Picks each element from the block that had it.")
        .required<Shape>("shape", "Of the array that was picked from")
        .infer([](const Stage& stage) {
            ArrayType result = stage.input();
            erase_axis(result, 0);
            return result;
        })
        .point([](const Stage& stage, const Device&) {
            const IndexAxes axes = IndexAxes::of(stage);
            const Shape shape = stage.integers("shape");
            auto from = coordinate_names(stage.output().rank());
            from.insert(from.begin(), cat("(clw_index)(position / ", stage.integer("block"), ')'));
            return failing_outside(position_statements(stage, axes, shape[axes.first]),
                                   element(from), axes.first, shape);
        })
        .split([](const Stage& stage, Piece& piece) {
            follow_indices(IndexAxes::of(stage), piece);
            for (size_t axis = 0; axis < stage.output().rank(); ++axis) {
                piece.follow(0, axis + 1, axis);
            }
        });
}

} // namespace

void add_take(Plugin& plugin) {
    plugin
        .operation("take", "Picks elements along an axis by index, as numpy.take. An index out of "
                           "range fails the run.")
        .input("x", all_types, "Array to pick from")
        .input("indices", integer_types,
               "Positions, in any shape; negative ones count from the end")
        .option<int64_t>("axis", -1, "Axis that the indices' axes replace")
        .flags(CLW_OP_FLOAT16)
        .stream([](const Stage& stage) {
            return stream_across(stage.input(), {stage.input().axis(stage.integer("axis"))});
        })
        .infer(infer_take)
        .expand(expand_take)
        .point(take_point)
        .split([](const Stage& stage, Piece& piece) { follow_take(stage, piece, 0); });
    add_take_blocks(plugin);
    add_take_joined(plugin);
}

} // namespace clweave::arrays
