// argwhere. It works as `select` does on the flat indices, and unravels those that it keeps.
#include "../lengths.hpp"
#include "../scan_plan.hpp"
#include "kernels.hpp"
#include "order.hpp"

namespace clweave::arrays::ordering {
namespace {

ArrayType rows_of_indices(const ArrayType& x, size_t rank) {
    ArrayType result(Dtype::int64, {x.count() == 0 ? 0 : unknown, static_cast<int64_t>(rank)});
    result.bound = most_elements(x);
    return result;
}

ArrayType infer_argwhere(const Stage& stage) {
    if (stage.input().rank() == 0) {
        throw invalid("a scalar has no indices; reshape it to [1] first");
    }
    return rows_of_indices(stage.input(), stage.input().rank());
}

Streaming argwhere_stream(const Stage& stage) {
    if (stream_axis(stage.input()) != 0) {
        throw invalid("lists the indices in row-major order, so the stream's axis must be the "
                      "first; transpose the input");
    }
    return {.kind = Streaming::Kind::expands};
}

void expand_argwhere(const Stage& stage, Subgraph& graph) {
    if (stage.input().count() == 0) {
        graph.output(filled(graph, stage.output().shape, Dtype::int64, "0"));
        return;
    }
    const Array flat = reshaped(graph, Subgraph::input(), {-1});
    const Array mask = graph.add("map", {flat}, options({{"expr", "x != 0"}}));
    const Array indices = graph.add("map", {mask}, options({{"expr", "i"}}));
    Shape lengths = stage.input().shape;
    lengths[0] = 1;
    graph.output(graph.add("argwhere_flat", {indices, mask}, options({{"lengths", lengths}})));
}

Scan argwhere_scan(const Stage& stage) {
    const Layout flat{1, stage.input().count(), 1};
    return {flat, flat, flat.count <= UINT32_MAX ? Dtype::uint32 : Dtype::int64, 1,
            Shape{flat.count, std::ssize(stage.integers("lengths"))}};
}

Enqueue prepare_argwhere(const Stage& stage, Builder& builder) {
    std::vector<std::string> lengths;
    for (const int64_t length : stage.integers("lengths")) {
        lengths.push_back(length_text(length, few_rows));
    }
    return plan_scan(
        stage, builder, argwhere_scan(stage), "argwhere",
        render(kernels::argwhere, {{"lengths", join(lengths)}, {"rank", lengths.size()}}));
}

} // namespace

void add_argwhere(Plugin& plugin) {
    plugin
        .operation("argwhere", "Lists the indices of the elements that are not zero, as "
                               "numpy.argwhere: int64[found, axes], in row-major order. The count "
                               "is unknown until the run.")
        .flags(CLW_OP_LATER_BUILT_IN)
        .input("x")
        .infer(infer_argwhere)
        .stream(argwhere_stream)
        .expand(expand_argwhere);

    plugin.operation("argwhere_flat", "Unravels the flat indices where the mask is true.")
        .flags(private_flags)
        .input("indices", only(Dtype::int64))
        .input("mask", only(Dtype::boolean))
        .required<Shape>("lengths", "Of the axes; the first is not used")
        .infer([](const Stage& stage) {
            return rows_of_indices(stage.input(), stage.integers("lengths").size());
        })
        .stream(Streaming{.kind = Streaming::Kind::varying})
        .split([](const Stage& stage, Piece& piece) {
            piece.output.set(1, 0, stage.output().shape[1]);
            piece.follow(0, 0, 0);
            piece.follow(1, 0, 0);
        })
        .anchor([](const Stage& stage, const Device& device) {
            return Anchor{.reads = scan_reads(stage, device, argwhere_scan(stage))};
        })
        .prepare(prepare_argwhere);
}

} // namespace clweave::arrays::ordering
