// Operations built on running sums: cumsum, and select, which sums its mask to place each element.
#include "kernels.hpp"
#include "operations.hpp"
#include "scan_plan.hpp"
#include "stream_sums.hpp"

namespace clweave::arrays {
namespace {

ArrayType infer_cumsum(const Stage& stage) {
    const ArrayType& x = stage.input();
    if (x.rank() == 0 && (stage.integer("axis") == 0 || stage.integer("axis") == -1)) {
        return {sum_dtype(x.dtype), {1}};
    }
    static_cast<void>(x.axis(stage.integer("axis")));
    return x.with(sum_dtype(x.dtype));
}

Scan cumsum_scan(const Stage& stage) {
    const size_t axis = stage.output().axis(stage.integer("axis"));
    return {Layout::of(stage.output().shape, axis, axis + 1),
            Layout::of(stage.whole().output().shape, axis, axis + 1), stage.output().dtype};
}

void split_cumsum(const Stage& stage, Piece& piece) {
    if (stage.input().rank() > 0) {
        const size_t axis = stage.input().axis(stage.integer("axis"));
        piece.output.set(axis, 0, stage.input().shape[axis]);
        piece.inputs[0] = piece.output;
    }
}

/// An axis too long for the memory is summed within blocks, each on top of the blocks before it.
void expand_cumsum(const Stage& stage, Subgraph& graph) {
    if (stage.state_count() > 0) {
        expand_cumsum_block(stage, graph);
        return;
    }
    const ArrayType& result = stage.output();
    const size_t axis = result.axis(stage.integer("axis"));
    const Layout layout = Layout::of(result.shape, axis, axis + 1);
    const int64_t row_bytes = std::clamp<int64_t>(layout.inner, 1, 16) * size_of(result.dtype);
    const int64_t fitting = std::max<int64_t>(graph.device().memory_bytes / 4 / row_bytes, 64);
    if (result.count() == 0 || layout.count <= fitting) {
        return;
    }
    const int64_t block = std::min<int64_t>(round_down_to_power(fitting / 4), 65536);
    const int64_t blocks = ceil_div(layout.count, block);
    const auto add = [&](const char* operation, Array x, const Value& settings) {
        return graph.add(operation, {x}, settings);
    };
    const auto reshaped = [&](Array x, const Shape& shape) {
        return add("reshape", x, options({{"shape", shape}}));
    };
    Array x = reshaped(Subgraph::input(), {layout.outer, layout.count, layout.inner});
    x = add("pad", x, options({{"axis", 1}, {"after", blocks * block - layout.count}}));
    x = reshaped(x, {layout.outer, blocks, block, layout.inner});
    Array before = add("reduce", x, options({{"axis", 2}, {"keepdims", true}}));
    before = add("pad", add("cumsum", before, options({{"axis", 1}})),
                 options({{"axis", 1}, {"before", 1}}));
    before = add("slice", before, options({{"axis", 1}, {"stop", blocks}}));
    x = graph.add("map", {add("cumsum", x, options({{"axis", 2}})), before},
                  options({{"expr", "x + y"}}));
    x = reshaped(x, {layout.outer, blocks * block, layout.inner});
    graph.output(
        reshaped(add("slice", x, options({{"axis", 1}, {"stop", layout.count}})), result.shape));
}

Enqueue prepare_cumsum(const Stage& stage, Builder& builder) {
    const Scan scan = following_memory(cumsum_scan(stage), builder);
    return plan_scan(stage, builder, scan, "cumsum",
                     render(kernels::cumsum, {{"to", scan.layout.coordinates()}}));
}

ArrayType infer_select(const Stage& stage) {
    const ArrayType& x = stage.input(0);
    const ArrayType& mask = stage.input(1);
    const auto agree = [](int64_t a, int64_t b) { return a == b || a == unknown || b == unknown; };
    if (!std::ranges::equal(x.shape, mask.shape, agree)) {
        throw invalid("the mask's shape ", shape_text(mask.shape), " differs from the array's, ",
                      shape_text(x.shape), "; compute the mask from the array, or reshape it")
            .at("in");
    }
    ArrayType result(x.dtype, {x.count() == 0 ? 0 : unknown});
    result.bound = most_elements(x);
    return result;
}

Streaming select_streaming(const Stage& stage) {
    const Shape& shape = stage.input().shape;
    if (shape != stage.input(1).shape) {
        throw invalid("needs the stream's length to compare the shapes of its inputs");
    }
    if (element_count(shape, 0, stream_axis(stage.input()).value()) > 1) {
        throw invalid("goes through all of one row of the stream before the next; transpose first");
    }
    return {.kind = Streaming::Kind::varying};
}

Scan select_scan(const Stage& stage) {
    const Layout flat{1, stage.input().count(), 1};
    return {flat, flat, flat.count <= UINT32_MAX ? Dtype::uint32 : Dtype::int64, 1};
}

/// Flat inputs split into runs, whose results the host joins.
void expand_select(const Stage& stage, Subgraph& graph) {
    if (stage.input().rank() != 1 && stage.input().count() != 0) {
        const auto flat = [&](int32_t port) {
            return graph.add("reshape", {Subgraph::input(port)}, options({{"shape", -1}}));
        };
        graph.output(graph.add("select", {flat(0), flat(1)}));
    }
}

Enqueue prepare_select(const Stage& stage, Builder& builder) {
    return plan_scan(stage, builder, select_scan(stage), "compact",
                     render(kernels::select, {{"element", stage.input().dtype}}));
}

} // namespace

void add_scans(Plugin& plugin) {
    add_stream_sums(plugin);
    plugin
        .operation("cumsum", "Gives the running sums along an axis, as numpy.cumsum. Integers and "
                             "bools sum in 64 bits.")
        .input("x")
        .option<int64_t>("axis", -1, "Axis to sum along")
        .stream(cumsum_streaming)
        .infer(infer_cumsum)
        .expand(expand_cumsum)
        .split(split_cumsum)
        .prepare(prepare_cumsum)
        .anchor([](const Stage& stage, const Device& device) {
            return Anchor{.reads = scan_reads(stage, device, cumsum_scan(stage))};
        });

    plugin
        .operation("select", "Keeps the elements where the mask is true, in row-major order, as "
                             "x[mask]. The result is 1-D, and its length is unknown until the run.")
        .input("x", all_types, "Array to pick from")
        .input("mask", only(Dtype::boolean), "Bools in the shape of x")
        .flags(CLW_OP_FLOAT16)
        .stream(select_streaming)
        .infer(infer_select)
        .expand(expand_select)
        .split([](const Stage&, Piece& piece) { piece.inputs.assign(2, piece.output); })
        .prepare(prepare_select)
        .anchor([](const Stage& stage, const Device& device) {
            return Anchor{.reads = scan_reads(stage, device, select_scan(stage))};
        });
}

} // namespace clweave::arrays
