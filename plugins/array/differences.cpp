// Operations on the steps between neighbours: diff, and unwrap, which is a running sum of the
// periods that the steps jump.
#include "kernels.hpp"
#include "operations.hpp"

#include <numbers>

namespace clweave::arrays {
namespace {

size_t stepping_axis(const Stage& stage) { return stage.input().axis(stage.integer("axis")); }

bool steps_along_stream(const Stage& stage) {
    return stage.input().shape[stepping_axis(stage)] == unknown;
}

/// The input's element so many places along the axis from the output's.
std::string neighbour(const Stage& stage, const std::string& distance) {
    auto from = coordinate_names(stage.input().rank());
    from[stepping_axis(stage)] += cat(" + ", distance);
    return element(from);
}

void follow_neighbours(const Stage& stage, Piece& piece, int64_t before, int64_t after) {
    const size_t axis = stepping_axis(stage);
    piece.inputs[0] = piece.output;
    piece.inputs[0].set(axis, piece.output.start[axis] - before, piece.output.end(axis) + after);
}

ArrayType infer_diff(const Stage& stage) {
    return resized(stage.input(), stepping_axis(stage), [&](int64_t length) {
        return std::max<int64_t>(length - stage.integer("n"), 0);
    });
}

Point diff_point(const Stage& stage, const Device& /*device*/) {
    const Dtype dtype = stage.input().dtype;
    const int64_t order = stage.integer("n");
    // Signed overflow is undefined, and unsigned wraps.
    const char* difference = dtype == Dtype::boolean ? "later != earlier"
                             : is_integer(dtype)     ? "(ulong)later - (ulong)earlier"
                                                     : "later - earlier";
    Point point = Point::gather(
        render(kernels::diff,
               {{"order", order}, {"element", neighbour(stage, "k")}, {"difference", difference}}));
    point.cost = static_cast<int32_t>(order * (order + 1) / 2);
    return point;
}

bool has_whole_period(const Stage& stage) {
    return stage.value("period").kind == CLW_VALUE_INTEGER;
}

ArrayType infer_unwrap(const Stage& stage) {
    const ArrayType& x = stage.input();
    const int32_t kind = stage.value("period").kind;
    if ((kind != CLW_VALUE_INTEGER && kind != CLW_VALUE_REAL) ||
        !(stage.real("period") > 0 && std::isfinite(stage.real("period")))) {
        throw invalid("'period' must be a positive real number, not ", stage.value("period"))
            .at("period");
    }
    stepping_axis(stage);
    return x.with(!is_floating(x.dtype) && has_whole_period(stage) ? Dtype::int64
                                                                   : stage.floating(x.dtype));
}

/// The count of periods is a whole number in the result's dtype, so its running sum is exact.
void expand_unwrap(const Stage& stage, Subgraph& graph) {
    const Array x =
        graph.add("cast", {Subgraph::input()}, options({{"dtype", stage.output().dtype}}));
    const Array turns = graph.add("cumsum", {graph.add("unwrap_jumps", {x}, stage.options)},
                                  options({{"axis", stage.value("axis")}}));
    graph.output(
        graph.add("map", {x, turns}, options({{"expr", cat("x - y * ", stage.value("period"))}})));
}

Point jumps_point(const Stage& stage, const Device& /*device*/) {
    const Dtype dtype = stage.input().dtype;
    const double period = stage.real("period");
    const double least = stage.has("discont") ? stage.real("discont") : period / 2;
    const auto constant = [&](double value) {
        return is_real(dtype) ? literal(dtype, value)
                              : cat(static_cast<int64_t>(std::ceil(std::min(value, 0x1p62))), 'L');
    };
    Point point = Point::gather(render(kernels::unwrap_jumps, {{"is_real", is_real(dtype)},
                                                               {"axis", stepping_axis(stage)},
                                                               {"own", neighbour(stage, "0")},
                                                               {"previous", neighbour(stage, "-1")},
                                                               {"period", constant(period)},
                                                               {"least", constant(least)}}));
    point.cost = 10;
    return point;
}

Operation& add_unwrapping(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .input("x", all_types & ~complex_types)
        .option<option::Number>("period", 2 * std::numbers::pi,
                                "Size of the range that the values wrap in. With an integer, "
                                "integers give int64")
        .optional<double>("discont",
                          "Smaller steps are left as they are; by default, and at least, half the "
                          "period",
                          not_negative)
        .option<int64_t>("axis", -1, "Axis to unwrap along")
        .flags(CLW_OP_LATER_BUILT_IN)
        .infer(infer_unwrap);
}

} // namespace

void add_differences(Plugin& plugin) {
    plugin
        .operation("diff", "Subtracts each element from the next along an axis, as numpy.diff. "
                           "Integers wrap, and bools give whether they differ.")
        .input("x")
        .option<int64_t>("n", 1, "Times to do so; the axis loses as many elements", Range{0, 64})
        .option<int64_t>("axis", -1, "Axis to subtract along")
        .flags(CLW_OP_LATER_BUILT_IN)
        .infer(infer_diff)
        .stream([](const Stage& stage) {
            return Streaming{.ahead = steps_along_stream(stage) ? stage.integer("n") : 0};
        })
        .point(diff_point)
        .split([](const Stage& stage, Piece& piece) {
            follow_neighbours(stage, piece, 0, stage.integer("n"));
        })
        .example("[{op: random, shape: [7, 33]}, {op: diff, n: 2}]");

    add_unwrapping(plugin, "unwrap",
                   "Adds whole periods so that no step between neighbours is over half a period, "
                   "as numpy.unwrap. A NaN spoils all that follows.")
        .stream({.kind = Streaming::Kind::expands})
        .expand(expand_unwrap)
        .example("[{op: random, shape: [7, 33]}, {op: unwrap, period: 2}]");

    add_unwrapping(plugin, "unwrap_jumps", "The periods by which each element jumps.")
        .flags(CLW_OP_PRIVATE)
        .stream([](const Stage& stage) {
            return Streaming{.history = steps_along_stream(stage) ? 1 : 0};
        })
        .point(jumps_point)
        .split([](const Stage& stage, Piece& piece) { follow_neighbours(stage, piece, 1, 0); });
}

} // namespace clweave::arrays
