#include "emit/passes.hpp"

#include "emit/pass_code.hpp"
#include "emit/ring.hpp"
#include "kernels.hpp"

#include <span>

namespace fft {
namespace {

std::string header(const Transform& transform) {
    return render(kernels::header, {{"real", transform.real}});
}

int64_t quads(int64_t bytes) { return std::max<int64_t>(ceil_div(bytes, 16), 1); }

// As many work-groups as leave each work-item twice the registers that its values take, or 64.
int32_t resident_groups(std::span<const Pass> passes, int64_t items) {
    int64_t registers = 64;
    for (const Pass& pass : passes) {
        registers = std::max(registers, pass.tile.schedule.slots * size_of(pass.tile.real));
    }
    return static_cast<int32_t>(
        std::max<int64_t>(65536 / (ceil_div(items, 32) * 32 * registers), 2));
}

KernelSource ring_kernel(std::span<const Pass> passes, const Ring& ring, Builder& builder,
                         std::vector<Argument>& arguments) {
    const Transform& t = passes[0].transform;
    KernelSource source{"fft_ring", header(t) + ring_code(t.real, ring.uses_ptx)};
    for (const Pass& pass : passes) {
        source.group_size.x = std::max(source.group_size.x, pass.tile.items());
    }
    source.resident_groups = resident_groups(passes, source.group_size.x);
    source.patches = ring_patches(ring.uses_ptx, !ring.in_place);
    int64_t local_bytes = 0;
    std::string tables;
    std::string shares;
    for (size_t index = 0; index < passes.size(); ++index) {
        const Pass& pass = passes[index];
        const auto name = cat("pass", index);
        const bool last = index + 1 == passes.size();
        const PassCode code = pass_code(pass, name, source.group_size.x);
        source.source += code.text;
        source.hooks.insert(source.hooks.end(), code.hooks.begin(), code.hooks.end());
        local_bytes = std::max(local_bytes, code.local_bytes);
        arguments.emplace_back(builder.table(code.table));
        tables += cat(", global const cplx* restrict ", name, "_table");
        shares.insert(ring.in_place && last ? 0 : shares.size(),
                      render(kernels::ring_share,
                             {{"index", index},
                              {"pass", name},
                              {"turns", ceil_div(ring.tiles(pass), ring.groups)},
                              {"columns", ring.columns(pass)},
                              {"width", pass.tile.width},
                              {"spans_slabs", pass.spans_slabs},
                              {"delay", ring.delays[index]},
                              {"discarded", ring.discards && last ? pass.tile.padded : 0}}));
    }
    source.source += render(kernels::ring_passes, {{"passes", passes.size()},
                                                   {"groups", ring.groups},
                                                   {"in_place", ring.in_place},
                                                   {"blocks", ring.blocks},
                                                   {"block_slabs", ring.block_slabs},
                                                   {"slab", ring.slab},
                                                   {"scratch_quads", quads(local_bytes)},
                                                   {"tables", tables},
                                                   {"shares", shares}});
    return source;
}

Enqueue prepare_ring(const Route& route, const Ring& ring, Builder& builder, Buffer between) {
    const std::span passes = std::span(route.passes).subspan(ring.first_pass);
    const int64_t blocks = ceil_div(ring.slabs, ring.block_slabs);
    const int64_t held_slabs = std::min(ring.blocks * ring.block_slabs, ring.slabs);
    const Buffer held = builder.scratch(passes[0].transform.complex(), held_slabs * ring.slab);
    const Buffer counts = builder.scratch(Dtype::uint32, 1 + std::ssize(passes) * blocks);
    std::vector<Argument> arguments{between, held, counts, ring.slabs};
    const Kernel kernel = builder.kernel(ring_kernel(passes, ring, builder, arguments));
    const char* all = passes.size() == 2 ? "both" : "all";
    builder.note(ring.first_pass > 0 ? "the last two" : all, " passes in one launch, through ",
                 held_slabs, " slabs that stay in the cache");
    const int64_t groups = blocks * ring.groups + ring.delays.back();
    return [=](Queue& queue) {
        queue.zero(counts);
        queue.launch(kernel, {groups}, arguments);
    };
}

// The passes before any ring, with a launch for each.
Enqueue prepare_apart(const Route& route, Builder& builder, Buffer between) {
    struct Launch {
        Kernel kernel;
        Buffer table;
        int64_t columns;
        int64_t width;
    };
    std::vector<Launch> launches;
    while (launches.size() < (route.ring ? route.ring->first_pass : route.passes.size())) {
        const Pass& pass = route.passes[launches.size()];
        const Tile& tile = pass.tile;
        const auto name = cat("pass", launches.size());
        const PassCode code = pass_code(pass, name, tile.items());
        const auto text = render(kernels::pass, {{"scratch_quads", quads(code.local_bytes)},
                                                 {"pass", name},
                                                 {"shifts", tile.vector != 0},
                                                 {"width", tile.width}});
        launches.push_back({builder.kernel({"fft_pass",
                                            cat(header(pass.transform), code.text, text),
                                            {tile.items()},
                                            code.hooks}),
                            builder.table(code.table), tile.columns, tile.width});
    }
    const int64_t outer = route.passes[0].transform.outer;
    return [=, values = route.slab,
            step = route.scratch_slabs != 0 ? route.scratch_slabs : outer](Queue& queue) {
        for (int64_t slab = 0; slab < outer; slab += step) {
            for (const auto& [kernel, table, columns, width] : launches) {
                const int64_t first = slab * columns;
                const int64_t limit = std::min(slab + step, outer) * columns;
                queue.launch(kernel, {ceil_div(limit - first, width)},
                             {between, table, first, limit, -slab * values});
            }
        }
    };
}

} // namespace

Enqueue prepare_passes(const Route& route, Builder& builder) {
    for (const Pass& pass : route.passes) {
        builder.note(pass.last && pass.done.empty()
                         ? ""
                         : cat("pass ", pass.done.size() + 1, " of ", pass.transform.signal.length,
                               pass.next ? ", and pass 1 of the next transform: " : ": "),
                     describe(pass.tile));
    }
    const Buffer between =
        builder.scratch(route.passes[0].transform.complex(), route.scratch_slabs * route.slab);
    Enqueue apart = prepare_apart(route, builder, between);
    if (!route.ring) {
        return apart;
    }
    return [apart, together = prepare_ring(route, *route.ring, builder, between)](Queue& queue) {
        apart(queue);
        together(queue);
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
