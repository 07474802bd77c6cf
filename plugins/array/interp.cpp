// The operation `interp`.
#include "kernels.hpp"
#include "operations.hpp"

namespace clweave::arrays {
namespace {

ArrayType infer_interp(const Stage& stage) {
    const ArrayType& places = stage.input(1);
    const ArrayType& values = stage.input(2);
    if (places.rank() != 1 || values.rank() != 1 ||
        (places.known() && values.known() && places.shape != values.shape)) {
        throw invalid("xp and fp must be 1-D and of one length, but they are ",
                      shape_text(places.shape), " and ", shape_text(values.shape))
            .at("in");
    }
    if (places.count() == 0) {
        throw invalid("xp is empty, so there is nothing to interpolate").at("in");
    }
    Dtype dtype = Dtype::float32;
    for (const ArrayType& input : stage.inputs) {
        dtype = promote(dtype, stage.floating(input.dtype));
    }
    for (const char* end : {"left", "right"}) {
        if (stage.has(end) && stage.value(end).kind == CLW_VALUE_COMPLEX && !is_complex(dtype)) {
            throw invalid("'", end, "' is complex, and fp is not; cast fp first").at(end);
        }
    }
    return stage.input().with(dtype);
}

Point interp_point(const Stage& stage, const Device& /*device*/) {
    const Dtype dtype = stage.output().dtype;
    const auto value_at = [&](const char* index) {
        return converted(element({index}, 2), stage.input(2).dtype, dtype);
    };
    const auto beyond = [&](const char* end, const char* index) {
        return stage.has(end) ? literal(dtype, stage.real(end), stage.value(end).imag)
                              : value_at(index);
    };
    Point point = Point::gather(
        render(kernels::interp, {{"real", real_of(dtype)},
                                 {"x", element(coordinate_names(stage.input().rank()))},
                                 {"length", stage.input(1).count()},
                                 {"left", beyond("left", "low")},
                                 {"right", beyond("right", "high")},
                                 {"low_value", value_at("low")},
                                 {"high_value", value_at("high")}}));
    point.cost = 100;
    return point;
}

Streaming interp_streaming(const Stage& stage) {
    if (!stage.input(1).known() || !stage.input(2).known()) {
        throw invalid("needs all of xp and fp at once; only x may be a stream");
    }
    return {};
}

void expand_interp(const Stage& stage, Subgraph& graph) {
    const Array places = graph.add("interp_places", {Subgraph::input(1)});
    graph.output(graph.add("interp_values", {Subgraph::input(0), places, Subgraph::input(2)},
                           stage.options));
}

Point places_point(const Stage& /*stage*/, const Device& /*device*/) {
    Point point = Point::gather("if (!(in0(i0 > 0 ? i0 - 1 : 0) <= in0(i0))) { clw_fail(); }\n"
                                "return in0(i0);");
    point.failure = "xp must not fall or hold NaN; sort it, and fp with it";
    return point;
}

Operation& add_interpolation(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .input("x", all_types & ~complex_types, "Where to evaluate, in any shape")
        .input("xp", all_types & ~complex_types, "The samples' places, 1-D and rising")
        .input("fp", all_types, "The samples' values")
        .optional<option::Number>("left", "The result before the first place; by default fp[0]")
        .optional<option::Number>("right", "The result past the last place; by default fp[-1]")
        .flags(CLW_OP_LATER_BUILT_IN)
        .infer(infer_interp);
}

} // namespace

void add_interp(Plugin& plugin) {
    add_interpolation(plugin, "interp",
                      "Interpolates linearly between samples, as numpy.interp, in the inputs' "
                      "common floating dtype. Places that fall fail the run.")
        .stream(interp_streaming)
        .expand(expand_interp)
        .example("[{op: generate, shape: 9, expr: i / 2 - 2, id: xp}, {op: random, shape: 9, id: "
                 "fp}, {op: random, shape: 333, id: x}, {op: interp, in: [x, xp, fp]}]");
    add_interpolation(plugin, "interp_values", "Interpolates between places that are in order.")
        .flags(CLW_OP_PRIVATE)
        .point(interp_point)
        .split([](const Stage&, Piece& piece) { piece.inputs[0] = piece.output; });
    plugin.operation("interp_places", "Passes on the places, if they are in order.")
        .flags(CLW_OP_PRIVATE | CLW_OP_LATER_BUILT_IN)
        .input("xp")
        .infer([](const Stage& stage) { return stage.input(); })
        .point(places_point);
}

} // namespace clweave::arrays
