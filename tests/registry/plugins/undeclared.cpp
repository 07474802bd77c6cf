// Takes a stream as the first release's plugins did: with a flag and a split rule, and no more.
#include <clweave/sdk.hpp>

using namespace clweave;

constexpr const char* source = R"(
CLW_KERNEL void slope(CLW_PARAMS, long count, global const float* x, global float* y) {
    const long k = get_global_id(0);
    y[k] = x[min(k + 2, count - 1)] - x[max(k - 3, 0L)];
})";

CLWEAVE_PLUGIN("undeclared", "1.0.0", plugin) {
    const auto add = [&](const char* name, uint32_t flags) -> Operation& {
        return plugin.operation(name, "x[k + 2] - x[k - 3] of one signal, whose ends repeat.")
            .flags(flags)
            .input("x", only(Dtype::float32))
            .infer([](const Stage& stage) { return stage.input(); })
            .prepare([](const Stage& stage, Builder& builder) -> Enqueue {
                const int64_t count = stage.input().count();
                const Kernel kernel = builder.kernel({"slope", source});
                const std::vector<Argument> arguments{count, builder.input(), builder.output()};
                return [=](Queue& queue) { queue.launch(kernel, {count}, arguments); };
            });
    };
    add("slope", CLW_OP_UNKNOWN_LENGTH).split([](const Stage&, Piece& piece) {
        piece.halo(0, 3, 2);
    });
    add("slope_with_no_rule", CLW_OP_UNKNOWN_LENGTH);
    add("slope_with_no_flag", 0);
}
