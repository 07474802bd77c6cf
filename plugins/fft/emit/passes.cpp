#include "emit/passes.hpp"

#include "emit/pass_code.hpp"
#include "emit/ring.hpp"
#include "kernels.hpp"

namespace fft {
namespace {

std::string header(const Transform& transform) {
    return render(kernels::header, {{"real", transform.real}});
}

int64_t quads(int64_t bytes) { return std::max<int64_t>(ceil_div(bytes, 16), 1); }

Enqueue prepare_together(const Transform& t, const Plan& plan, const Ring& ring, Builder& builder,
                         Buffer between) {
    const int64_t items = std::max(plan.passes[0].items(), plan.passes[1].items());
    const PassCode a = pass_code(t, plan, 0, items);
    const PassCode b = pass_code(t, plan, 1, items);
    const auto text = render(kernels::two_passes,
                             {{"tiles", ring.tiles},
                              {"lag", ring.lag},
                              {"ring", ring.blocks},
                              {"discards", ring.discards},
                              {"length_b", plan.passes[1].padded},
                              {"ring_rows", plan.scratch_slabs * plan.passes[1].columns},
                              {"block_slabs", ring.block_slabs},
                              {"scratch_quads", quads(std::max(a.local_bytes, b.local_bytes))},
                              {"columns_a", plan.passes[0].columns},
                              {"width_a", plan.passes[0].width},
                              {"columns_b", plan.passes[1].columns},
                              {"width_b", plan.passes[1].width}});
    const Kernel kernel =
        builder.kernel({"fft_two_passes",
                        cat(header(t), ring_code(t.real, ring.uses_ptx), a.text, b.text, text),
                        {items},
                        {a.hooks[0], b.hooks[0]},
                        0,
                        ring_patches(ring.uses_ptx)});
    builder.note("both passes in one launch, through ", plan.scratch_slabs,
                 " slabs that stay in the cache");
    const int64_t blocks = ceil_div(t.outer, ring.block_slabs);
    const Buffer counts = builder.scratch(Dtype::uint32, 2 * blocks + 1);
    const std::vector<Argument> arguments{between, builder.table(a.table), builder.table(b.table),
                                          counts, t.outer};
    return [=, groups = blocks * ring.tiles + ring.lag](Queue& queue) {
        queue.zero(counts);
        queue.launch(kernel, {groups}, arguments);
    };
}

} // namespace

Enqueue prepare_passes(const Transform& transform, const Plan& plan, Builder& builder) {
    for (size_t index = 0; index < plan.passes.size(); ++index) {
        builder.note(plan.passes.size() > 1
                         ? cat("pass ", index + 1, " of ", transform.signal.length, ": ")
                         : "",
                     describe(plan.passes[index]));
    }
    const Buffer between = builder.scratch(transform.complex(), plan.scratch_slabs * plan.slab);
    if (plan.ring) {
        return prepare_together(transform, plan, *plan.ring, builder, between);
    }
    struct Launch {
        Kernel kernel;
        Buffer table;
        int64_t columns;
        int64_t width;
    };
    std::vector<Launch> launches;
    for (const Tile& tile : plan.passes) {
        const PassCode code = pass_code(transform, plan, launches.size(), tile.items());
        const auto text = render(kernels::pass, {{"scratch_quads", quads(code.local_bytes)},
                                                 {"pass", cat("pass", launches.size())},
                                                 {"width", tile.width}});
        launches.push_back(
            {builder.kernel(
                 {"fft_pass", cat(header(transform), code.text, text), {tile.items()}, code.hooks}),
             builder.table(code.table), tile.columns, tile.width});
    }
    return [=, outer = transform.outer,
            step = plan.scratch_slabs != 0 ? plan.scratch_slabs : transform.outer](Queue& queue) {
        for (int64_t slab = 0; slab < outer; slab += step) {
            for (const auto& [kernel, table, columns, width] : launches) {
                const int64_t first = slab * columns;
                const int64_t limit = std::min(slab + step, outer) * columns;
                queue.launch(kernel, {ceil_div(limit - first, width)},
                             {between, table, first, limit});
            }
        }
    };
}

Enqueue prepare_tangle(const Transform& transform, Builder& builder) {
    const Signal& signal = transform.signal;
    const bool cpu = builder.device().kind == CLW_DEVICE_CPU;
    const int64_t group = cpu ? 1 : std::min<int64_t>(256, builder.device().max_group_size);
    const int64_t turns = cpu ? 4096 : 1;
    const auto text = render(
        kernels::tangle, {{"half", signal.points()},
                          {"turns", turns},
                          {"group", group},
                          {"inner", transform.inner},
                          {"root", "bin_root"},
                          {"a", converted("load0(o, k, c)", transform.input, transform.complex())},
                          {"b", converted(transform.inverse ? "load0(o, mirror, c)"
                                                            : "load0(o, k > 0 ? mirror : 0, c)",
                                          transform.input, transform.complex())},
                          {"inverse", transform.inverse},
                          {"real", transform.real}});
    const Kernel kernel =
        builder.kernel({"fft_tangle",
                        cat(header(transform), common_code(transform.real),
                            root_macro("bin_root", transform.real, signal.length), text),
                        {group},
                        {load_hook(0, {transform.outer, signal.inputs(), transform.inner}),
                         store_hook(0, {transform.outer, signal.outputs(), transform.inner})}});
    const int64_t count = transform.outer * (signal.points() / 2 + 1) * transform.inner;
    return [=](Queue& queue) { queue.launch(kernel, {ceil_div(count, group * turns)}, {count}); };
}

} // namespace fft
