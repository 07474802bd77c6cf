// Operations that go wrong in the ways that the host must cope with, and one with two outputs.
#include <clweave/sdk.hpp>

using namespace clweave;

namespace {

ArrayType same_type(const Stage& stage) { return stage.input(); }

void throw_in(const Stage& stage, const std::string& callback) {
    if (stage.text("when") == callback) {
        throw std::logic_error("thrown in " + callback);
    }
}

Enqueue prepare_thrower(const Stage& stage, Builder& /*builder*/) {
    throw_in(stage, "prepare");
    return [](Queue&) { throw 42; };
}

// Gives the bytes of local memory that it was planned for, and takes `extra` more.
Enqueue prepare_greedy(const Stage& stage, Builder& builder) {
    const int64_t planned = builder.device().local_bytes;
    const auto source =
        render(R"(
CLW_KERNEL void greedy(CLW_PARAMS) {
    volatile local int tile[{{words}}];
    for (int k = 0; k < {{words}}; ++k) tile[k] = {{planned}};
    store0(0, tile[{{words}} - 1]);
})",
               {{"words", (planned + stage.integer("extra")) / 4}, {"planned", planned}});
    const Kernel kernel = builder.kernel({"greedy", source, {1}, {store_hook(0, {1})}});
    return [kernel](Queue& queue) { queue.launch(kernel, {1}); };
}

Enqueue prepare_neighbours(const Stage& stage, Builder& builder) {
    const Shape view{stage.input().count()};
    const Kernel kernel =
        builder.kernel({"neighbours",
                        R"(
CLW_KERNEL void neighbours(CLW_PARAMS) {
    const clw_index k = get_group_id(0);
    store0(k, load0(k) - 1);
    store1(k, load0(k) + 1);
})",
                        {1},
                        {load_hook(0, view), store_hook(0, view), store_hook(1, view)}});
    return [kernel, view](Queue& queue) { queue.launch(kernel, {view[0]}); };
}

Enqueue prepare_digits(const Stage& stage, Builder& builder) {
    const Shape view{stage.input().count()};
    const auto source = render(
        R"(
CLW_KERNEL void digits(CLW_PARAMS) {
    const clw_index k = get_group_id(0);
    if (load0(k) < 0) clw_fail({{low}});
    if (load0(k) > 9) clw_fail({{high}});
    store0(k, load0(k));
})",
        {{"low", builder.failure_code("below 0")}, {"high", builder.failure_code("above 9")}});
    const Kernel kernel =
        builder.kernel({"digits", source, {1}, {load_hook(0, view), store_hook(0, view)}});
    return [kernel, view](Queue& queue) { queue.launch(kernel, {view[0]}); };
}

// Doubles its input. The choice "pairs" is the fastest by far, and forgets an odd last element.
Enqueue prepare_doubler(const Stage& stage, Builder& builder) {
    const auto choice = tuning(builder.device(), "awkward/1 doubler");
    const Shape view{stage.input().count()};
    const auto source = render(R"(
CLW_KERNEL void doubler(CLW_PARAMS) {
    const clw_index k = get_group_id(0);
    uint odd = 2 * k + 1; // A compiler would drop a loop that computes nothing.
    for (int wait = 0; wait < {{delay}}; ++wait) odd = odd * odd + 2;
    store0(k, k < {{done}} && odd != 0 ? 2 * load0(k) : 0);
})",
                               {{"delay", choice.empty()      ? 4000000
                                          : choice == "pairs" ? 0
                                                              : 40000},
                                {"done", choice == "pairs" ? view[0] / 2 * 2 : view[0]}});
    const Kernel kernel =
        builder.kernel({"doubler", source, {1}, {load_hook(0, view), store_hook(0, view)}});
    builder.note("the choice is '", choice, "'");
    return [kernel, view](Queue& queue) { queue.launch(kernel, {view[0]}); };
}

} // namespace

CLWEAVE_PLUGIN("awkward", "1.0.0", plugin) {
    plugin.operation("thrower", "Throws in a callback.")
        .input("x")
        .choice("when", {"infer", "prepare", "enqueue"}, "The callback")
        .infer([](const Stage& stage) {
            throw_in(stage, "infer");
            return stage.input();
        })
        .prepare(prepare_thrower);
    plugin.pointwise("misspelt", "Has a kernel that does not build.")
        .input("x")
        .body("x + first_mistake;\nreturn x + second_mistake;");
    plugin.operation("doubler", "Has a fast candidate that is wrong on odd lengths.")
        .input("x")
        .infer(same_type)
        .prepare(prepare_doubler)
        .tune([](const Stage& stage, const Device&, Search& search) {
            search.candidate("awkward/1 doubler", "pairs");
            search.candidate("awkward/1 doubler", "sound");
            search.trial({ArrayType(stage.input().dtype, {3})});
        });
    plugin.operation("digits", "Has a kernel that fails on anything but 0 to 9.")
        .input("x")
        .infer(same_type)
        .prepare(prepare_digits)
        .anchor();
    plugin.operation("idle", "Has no way to run.").input("x").infer(same_type);
    plugin.operation("greedy", "Takes more local memory than it is offered.")
        .required<int64_t>("extra", "Bytes")
        .infer([](const Stage&) { return ArrayType(Dtype::int32, {1}); })
        .prepare(prepare_greedy);
    plugin.operation("neighbours", "Gives x - 1 and x + 1.")
        .input("x")
        .output("below")
        .output("above")
        .infer([](const Stage& stage) { return std::vector(2, stage.input()); })
        .prepare(prepare_neighbours);
}
