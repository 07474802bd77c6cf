// sort and argsort.
#include "sort.hpp"

namespace clweave::arrays::ordering {
namespace {

size_t sorted_axis(const Stage& stage) { return stage.input().axis(stage.integer("axis")); }

ArrayType infer_sort(const Stage& stage, bool gives_origins) {
    const size_t axis = sorted_axis(stage);
    ArrayType result = gives_origins ? stage.input().with(Dtype::int64) : stage.input();
    result.rate = holds_samples(result, axis) ? 0 : result.rate;
    result.axes[axis] = {};
    return result;
}

void split_sort(const Stage& stage, Piece& piece) {
    const size_t axis = sorted_axis(stage);
    piece.output.set(axis, 0, stage.input().shape[axis]);
    piece.inputs[0] = piece.output;
    // Each byte of a key takes a pass, which reads the keys twice and writes them once.
    const int64_t bytes = size_of(stage.input().dtype);
    piece.work = static_cast<double>(piece.output.count()) * static_cast<double>(3 * bytes * bytes);
}

void add_sort(Plugin& plugin, const char* name, const char* help, bool gives_origins) {
    const auto sort_of = [=](const Stage& stage) {
        return Sort{Lines::along(stage.input(), sorted_axis(stage)),
                    Keys{stage.input().dtype, gives_origins}, gives_origins};
    };
    plugin.operation(name, help)
        .flags(CLW_OP_LATER_BUILT_IN)
        .input("x")
        .option<int64_t>("axis", -1, "Axis to sort along")
        .infer([=](const Stage& stage) { return infer_sort(stage, gives_origins); })
        .stream(
            [](const Stage& stage) { return stream_across(stage.input(), {sorted_axis(stage)}); })
        .expand([=](const Stage& stage, Subgraph& graph) {
            expand_long_sort(sort_of(stage), stage.input().shape, graph);
        })
        .split(split_sort)
        .anchor([=](const Stage& stage, const Device& device) {
            return Anchor{.reads = sort_reads(sort_of(stage), device)};
        })
        .prepare([=](const Stage& stage, Builder& builder) {
            return plan_sort(sort_of(stage), builder);
        });
}

} // namespace

void add_sorts(Plugin& plugin) {
    add_sort(plugin, "sort",
             "Sorts along an axis, as numpy.sort: NaN comes last, and complex values order by "
             "real, then imaginary part.",
             false);
    add_sort(plugin, "argsort",
             "Gives the int64 indices that sort along an axis, as numpy.argsort. It is stable: "
             "equal values keep their order.",
             true);
}

} // namespace clweave::arrays::ordering
