#include "stream_sums.hpp"

#include "kernels.hpp"
#include "passes.hpp"

namespace clweave::arrays {
namespace {

Enqueue prepare_stream_sums(const Stage& stage, Builder& builder) {
    constexpr int64_t group_rows = 128;
    const size_t axis = stage.input().axis(stage.integer("axis"));
    const Layout layout = Layout::of(stage.input().shape, axis, axis + 1);
    const Combiner combiner{Function::sum, stage.input().dtype, stage.output().dtype};
    const int64_t lanes = layout.outer * layout.inner;
    // The block may begin inside a group, and the open group after it may be empty.
    const int64_t groups = layout.count / group_rows + 2;
    const int64_t items = std::min<int64_t>(builder.device().max_group_size, 64);
    const Kernel kernel = builder.kernel(
        {"stream_sums",
         combiner.definitions() + render(kernels::stream_sums, {{"group_rows", group_rows},
                                                                {"rounds", combiner.rounds()}}),
         {items}});
    const Buffer sums = builder.scratch(combiner.value, 2 * groups * lanes);
    std::vector<Launch> launches;
    for (const int32_t pass : {0, 1, 2}) {
        launches.push_back(
            {kernel,
             ceil_div(lanes * (pass == 1 ? 1 : groups), items),
             {pass, lanes, layout.count, layout.inner, groups, builder.input(0), builder.input(1),
              builder.input(2), sums, builder.output(0), builder.output(1), builder.output(2)}});
    }
    return in_turn(launches);
}

} // namespace

Streaming cumsum_streaming(const Stage& stage) {
    Shape lanes = stage.input().shape;
    const size_t axis = stage.input().axis(stage.integer("axis"));
    if (std::exchange(lanes[axis], 3) != unknown || element_count(lanes) == 0) {
        return {};
    }
    return {.state = {{Dtype::int64, {}}, {stage.output().dtype, {element_count(lanes)}}}};
}

void expand_cumsum_block(const Stage& stage, Subgraph& graph) {
    const auto first = static_cast<int32_t>(
        graph.add("cumsum_block", {Subgraph::input(0), Subgraph::input(1), Subgraph::input(2)},
                  stage.options));
    for (const int32_t port : {0, 1, 2}) {
        graph.output(Array{first + port});
    }
}

void add_stream_sums(Plugin& plugin) {
    plugin.operation("cumsum_block", "Running sums that go on from the blocks before.")
        .flags(CLW_OP_PRIVATE | CLW_OP_LATER_BUILT_IN)
        .input("x")
        .input("rows")
        .input("sums")
        .output("out")
        .output("rows")
        .output("sums")
        .required<int64_t>("axis", "As for cumsum")
        .infer([](const Stage& stage) -> Outputs {
            return std::vector{stage.input().with(stage.input(2).dtype), stage.input(1),
                               stage.input(2)};
        })
        .prepare(prepare_stream_sums);
}

} // namespace clweave::arrays
