// A stage with state. On a stream, the host hands each block the last result of the block before.
#include <clweave/sdk.hpp>

using namespace clweave;

// One work-item filters one signal, in order, so no bit depends on where the blocks begin.
constexpr const char* source = R"(
CLW_KERNEL void onepole(CLW_PARAMS, long count, float pole, global const float* x, global float* y,
                        global const float* before, global float* after) {
    const long signal = get_global_id(0);
    float last = before[signal];
    for (long k = signal * count; k < (signal + 1) * count; ++k) {
        y[k] = last = fma(pole, last, (1 - pole) * x[k]);
    }
    after[signal] = last;
})";

// One number for each signal.
static ArrayType state_of(const ArrayType& x) {
    return {Dtype::float32, {element_count(x.shape, 0, x.axis(-1))}};
}

CLWEAVE_PLUGIN("onepole", "1.0.0", plugin) {
    plugin.operation("onepole", "Smooths the last axis: y[k] = pole y[k - 1] + (1 - pole) x[k].")
        .input("x", only(Dtype::float32))
        .option<double>("pole", 0.9, "Nearer to 1 is smoother", Range{0, 1})
        .infer([](const Stage& stage) { return stage.input(); })
        .stream([](const Stage& stage) {
            // A stream of whole signals needs no state.
            const ArrayType state = state_of(stage.input());
            return state.known() ? Streaming{.state = {state}} : Streaming{};
        })
        .prepare([](const Stage& stage, Builder& builder) -> Enqueue {
            const ArrayType type = state_of(stage.input());
            const State state = builder.state(stage, type);
            const Kernel kernel = builder.kernel({"onepole", source});
            const std::vector<Argument> arguments{stage.input().shape.back(),
                                                  static_cast<float>(stage.real("pole")),
                                                  builder.input(),
                                                  builder.output(),
                                                  state.before,
                                                  state.after};
            return [=](Queue& queue) { queue.launch(kernel, {type.count()}, arguments); };
        })
        .example("[{op: random, shape: [3, 200]}, {op: onepole, pole: 0.8}]");
}
