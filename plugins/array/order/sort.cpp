// sort and argsort.
#include "sort.hpp"

#include <clweave/sdk/self_check.hpp>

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

/// Sorts again on the host, for a driver that is not known to be good.
template <bool gives_origins> Verdict test_sort(const Stage& stage, const Trial& trial) {
    const Lines lines = Lines::along(stage.input(), sorted_axis(stage));
    const int64_t inner = lines.layout.inner;
    for (int64_t line = 0; line < lines.count(); ++line) {
        const int64_t first = line / inner * inner * lines.length() + line % inner;
        std::vector<std::tuple<double, double, int64_t>> ordered;
        for (int64_t k = 0; k < lines.length(); ++k) {
            const auto x = trial.inputs[0][first + k * inner];
            ordered.emplace_back(x.real(), x.imag(), k);
        }
        std::ranges::sort(ordered);
        for (int64_t k = 0; k < lines.length(); ++k) {
            const auto [real, imaginary, origin] = ordered[k];
            const auto wanted = gives_origins ? std::complex(static_cast<double>(origin))
                                              : std::complex(real, imaginary);
            if (trial.outputs[0][first + k * inner] != wanted) {
                return Verdict::wrong;
            }
        }
    }
    return Verdict::right;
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
            return Anchor{.reads = sort_reads(sort_of(stage), device), .in_order = true};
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
    add_identity<test_sort<false>>(plugin, "sort");
    add_identity<test_sort<true>>(plugin, "argsort");
}

} // namespace clweave::arrays::ordering
