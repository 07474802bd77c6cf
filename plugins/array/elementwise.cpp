// Operations that compute each element alone: generate, random, map and cast.
#include "kernels.hpp"
#include "operations.hpp"

namespace clweave::arrays {
namespace {

ArrayType requested_type(const Stage& stage) {
    return {stage.dtype("dtype"), stage.integers("shape")};
}

ArrayType infer_generate(const Stage& stage) {
    ArrayType type = requested_type(stage);
    if (is_complex(compile_expression(stage, "expr", type).dtype) && !is_complex(type.dtype)) {
        throw invalid("the expression is complex, and ", type.dtype,
                      " is not; use dtype: ", complex_of(type.dtype), ", or take real(...) of it")
            .at("expr");
    }
    compile_expression(stage, "expr", type, nullptr, type.dtype);
    return type;
}

Point generate_point(const Stage& stage, const Device& device) {
    return compile_expression(stage, "expr", stage.output(), &device, stage.output().dtype).point;
}

ArrayType infer_random(const Stage& stage) {
    ArrayType type = requested_type(stage);
    if (!is_floating(type.dtype) && stage.text("dist") == "normal") {
        throw invalid("normal values cannot be ", type.dtype,
                      "; use dist: uniform for its whole range, or a floating dtype and then cast")
            .at("dtype");
    }
    return type;
}

Point random_point(const Stage& stage, const Device& /*device*/) {
    const Dtype dtype = stage.output().dtype;
    const bool normal = stage.text("dist") == "normal";
    const auto seed = static_cast<uint64_t>(stage.integer("seed"));
    const auto bits = cat("CLW_OWN(philox)(i, ", seed, "UL)");
    constexpr int32_t philox_cost = 60;
    Point point = Point::value("", normal ? 2 * philox_cost : philox_cost);
    point.declarations = kernels::philox;
    if (!is_floating(dtype)) {
        point.body =
            cat("return (clw_out)(", bits, dtype == Dtype::boolean ? ".x & 1" : ".x", ");");
        return point;
    }
    point.declarations += render(
        kernels::distributions, {{"real", real_of(dtype)}, {"digits", is_double(dtype) ? 53 : 24}});
    point.body = cat("return CLW_OWN(", stage.text("dist"), "_pair)(", bits, ')',
                     is_complex(dtype) ? ";" : ".x;");
    return point;
}

ArrayType infer_map(const Stage& stage) {
    warn_of_mixed_rates(stage);
    const ArrayType type = bounded_by(broadcast(stage.inputs, stage.input().dtype), stage.inputs);
    return type.with(compile_expression(stage, "expr", type).dtype);
}

Point map_point(const Stage& stage, const Device& device) {
    Expression expression = compile_expression(stage, "expr", stage.output(), &device);
    expression.point.levels = expression.levels;
    return expression.point;
}

Streaming map_streaming(const Stage& stage) {
    const auto axis = stream_axis(stage.output());
    if (axis && (compile_expression(stage, "expr", stage.output()).lengths >> *axis & 1) != 0) {
        throw invalid("uses the stream's length");
    }
    return {};
}

ArrayType infer_cast(const Stage& stage) {
    const Dtype to = stage.dtype("dtype");
    if (is_complex(stage.input().dtype) && !is_complex(to) && to != Dtype::boolean) {
        stage.warn(
            "casting ", stage.input().dtype, " to ", to,
            " discards the imaginary part; map real(x) or abs(x) first to say which is meant");
    }
    return stage.input().with(to);
}

Point cast_point(const Stage& stage, const Device& /*device*/) {
    if (const Dtype from = stage.input().dtype; stage.output().dtype == Dtype::float16) {
        // An integer that float32 would round is far past the largest float16.
        const Dtype real = is_double(from) ? Dtype::float64 : Dtype::float32;
        Point point =
            Point::value(cat("return CLW_OWN(to_float16)(", converted("in0", from, real), ");"));
        point.declarations =
            render(kernels::to_float16, {{"real", real}, {"is_double", is_double(real)}});
        return point;
    }
    Point point = Point::value(
        cat("return ", saturated("in0", stage.input().dtype, stage.output().dtype), ';'));
    point.levels = stage.levels();
    return point;
}

} // namespace

void add_elementwise(Plugin& plugin) {
    plugin.operation("generate", "Makes an array from an expression of each element's position.")
        .required<Shape>("shape", "Length of each axis", any_length)
        .required<option::Expression>(
            "expr", "Expression of the flat index `i`, the axis indices `i0`, `i1`, ... and the "
                    "lengths `n0`, `n1`, ...")
        .option<Dtype>("dtype", Dtype::float32,
                       "Element type. A real value is cast to it, and an integer wraps")
        .infer(infer_generate)
        .point(generate_point);

    plugin
        .operation("random",
                   "Makes random values with Philox4x32-10. Each depends only on the seed "
                   "and its flat index, however the job is split, and single precision "
                   "gives the values of double precision, to rounding.")
        .required<Shape>("shape", "Length of each axis", any_length)
        .option<Dtype>("dtype", Dtype::float32,
                       "Element type; the two parts of a complex value are drawn independently")
        .option<uint64_t>("seed", 0, "Picks the sequence; stages with one seed get the same bits")
        .choice("dist", {"normal", "uniform"},
                "normal has mean 0 and variance 1; uniform covers [0, 1), or the whole range of an "
                "integer or bool dtype")
        .infer(infer_random)
        .point(random_point);

    plugin
        .operation("map", "Evaluates an expression for each element. Inputs broadcast and promote "
                          "as in NumPy; `in: {name: id, ...}` gives any number of them own names.")
        .input("x", all_types, "First input")
        .input("y", all_types, "Second input", CLW_PORT_OPTIONAL)
        .input("z", all_types, "Third input", CLW_PORT_OPTIONAL)
        .required<option::Expression>(
            "expr", "Expression of the inputs, the flat index `i`, the axis indices `i0`, `i1`, "
                    "..., the lengths `n0`, `n1`, ..., `coord` (the position on the last axis, in "
                    "its unit) and `rate` (samples a second)")
        .flags(CLW_OP_NAMED_INPUTS)
        .stream(map_streaming)
        .infer(infer_map)
        .point(map_point);

    plugin
        .operation("cast",
                   "Converts to another dtype. A cast to an integer rounds toward zero and "
                   "saturates, with NaN as 0. Complex to real keeps the real part and warns.")
        .input("x")
        .required<Dtype>("dtype", "Element type of the result")
        .or_words({"float16"})
        .stream()
        .infer(infer_cast)
        .point(cast_point);
}

} // namespace clweave::arrays
