// With n = n1 * n2 * ..., each pass but the last transforms columns of [n1, n2 * ...] in place, in
// the scratch buffer. The last reads rows and writes columns, which undoes the digit reversal.
#include "passes.hpp"

#include "kernels.hpp"
#include "ring.hpp"
#include "tile_code.hpp"

namespace fft {
namespace {

struct PassCode {
    std::string text;
    Table table;
    int64_t local_bytes = 0;
    int64_t columns = 0; ///< transforms in each outer slab
};

class PassWriter {
  public:
    PassWriter(const Transform& transform, const Plan& plan, size_t index)
        : t_(transform), plan_(plan), tile_(plan.passes[index]), name_(cat("pass", index)),
          first_(index == 0), last_(index + 1 == plan.passes.size()),
          slab_(transform.core().points() * transform.inner),
          columns_(slab_ / tile_.signal.points()) {
        for (size_t earlier = 0; earlier < index; ++earlier) {
            done_.push_back(plan.passes[earlier].signal.length);
        }
        stride_ = columns_ / element_count(done_, 0, done_.size());
    }

    [[nodiscard]] PassCode write(int64_t group_items) const {
        const bool whole = columns_ % tile_.width == 0;
        const auto column = whole ? cat("(clw_index)((clw_uindex)first % ", columns_, ") + row")
                                  : cat("(clw_index)((clw_uindex)(first + row) % ", columns_, ')');
        const auto slab =
            cat("(clw_index)((clw_uindex)(first", whole ? "" : " + row", ") / ", columns_, ')');
        const Twist twist{name_ + "_root",
                          cat("(clw_uindex)(", column, ") % ", stride_, " / ", t_.inner)};
        const bool cpu = tile_.vector != 0;
        const TileCode code =
            cpu ? cpu_tile_code(tile_, twist) : gpu_tile_code(tile_, twist, false);
        std::vector<Hole> holes{
            {"pass", name_}, {"width", tile_.width}, {"whole_tiles", whole}, {"body", code.body}};
        if (!cpu) {
            holes.insert(holes.end(), {{"lanes", tile_.schedule.lanes},
                                       {"has_idle_items", group_items > tile_.items()}});
        }
        const auto access = render(kernels::pass_access, {{"description", describe(tile_)},
                                                          {"pass", name_},
                                                          {"slab", slab},
                                                          {"column", column},
                                                          {"load", load()},
                                                          {"store", store()}});
        return {cat(code.declarations,
                    tile_.twist != 0 ? root_macro(twist.root, t_.real, tile_.twist) : "", access,
                    render(cpu ? kernels::cpu_tile : kernels::gpu_tile, holes)),
                code.constants.table(t_.complex()), code.local_bytes, columns_};
    }

    [[nodiscard]] std::vector<Hook> hooks() const {
        std::vector<Hook> list;
        if (first_) {
            list.push_back(hook(false, t_.signal.kind == Kind::from_real, tile_.signal.inputs()));
        }
        if (last_) {
            list.push_back(hook(true, t_.signal.kind == Kind::to_real, tile_.signal.outputs()));
        }
        return list;
    }

  private:
    // A port is [outer, the tile's elements, the columns of other passes, 1 or 2 reals, inner].
    [[nodiscard]] Hook hook(bool is_output, bool is_real, int64_t elements) const {
        const bool paired = is_real && t_.signal.is_paired();
        Shape view{t_.outer, elements, columns_ / t_.inner, paired ? 2 : 1, t_.inner};
        if (paired && t_.inner == 1) {
            std::swap(view[3], view[4]);
        }
        return {is_output, 0, view, paired && t_.inner == 1 ? 2 : 1};
    }

    [[nodiscard]] std::string at(int part) const {
        return cat("o, k, (clw_uindex)c / ", t_.inner, ", ", part, ", (clw_uindex)c % ", t_.inner);
    }

    // The address in the scratch buffer of element k of column c.
    [[nodiscard]] std::string between() const {
        std::string block = cat("(clw_uindex)c / ", stride_);
        if (last_) {
            // The columns are in the output's order, whose digits run the other way.
            std::string reversed = "0";
            int64_t below = 1;
            for (const int64_t length : done_) {
                reversed = cat('(', reversed, " * ", length, " + ", block, " / ", below, " % ",
                               length, ')');
                below *= length;
            }
            block = reversed;
        }
        const bool wraps = plan_.scratch_slabs < t_.outer;
        return cat("(between + (clw_index)(",
                   wraps ? cat("(clw_uindex)o % ", plan_.scratch_slabs) : "o", " * ", slab_, " + ",
                   block, " * ", stride_ * tile_.signal.length, " + (clw_uindex)c % ", stride_,
                   ") + (clw_index)k * ", stride_, ')');
    }

    [[nodiscard]] std::string load() const {
        if (!first_) {
            return cat("return ", plan_.ring ? "get_between" : "*", between(), ';');
        }
        if (t_.signal.kind == Kind::from_real && t_.signal.is_paired()) {
            const auto fill = t_.inner == 1
                                  ? cat("load0_wide(", at(0), ", x);")
                                  : cat("x[0] = load0(", at(0), "), x[1] = load0(", at(1), ");");
            return cat(opencl_type(t_.input), " x[2];\n", fill,
                       "\nreturn (cplx)((real)x[0], (real)x[1]);");
        }
        return cat("const cplx x = ", converted(cat("load0(", at(0), ')'), t_.input, t_.complex()),
                   ";\nreturn ", entering(t_, "x", "k"), ';');
    }

    [[nodiscard]] std::string store() const {
        if (!last_) {
            return plan_.ring ? cat("put_between(", between(), ", value);")
                              : cat('*', between(), " = value;");
        }
        const auto result = cat("const cplx y = ", leaving(t_, "value"), ";\n");
        if (t_.signal.kind != Kind::to_real || !t_.signal.is_paired()) {
            return cat(result, "store0(", at(0),
                       t_.signal.kind == Kind::to_real ? ", y.x);" : ", y);");
        }
        return t_.inner == 1 ? cat(result, "const real parts[2] = {y.x, y.y};\nstore0_wide(", at(0),
                                   ", parts);")
                             : cat(result, "store0(", at(0), ", y.x);\nstore0(", at(1), ", y.y);");
    }

    const Transform& t_;
    const Plan& plan_;
    const Tile& tile_;
    std::string name_;
    bool first_;
    bool last_;
    int64_t slab_;
    int64_t columns_;
    Factors done_;       ///< the lengths of the passes before
    int64_t stride_ = 1; ///< between a transform's elements in the scratch buffer
};

std::string header(const Transform& transform) {
    return render(kernels::header, {{"real", transform.real}});
}

int64_t quads(int64_t bytes) { return std::max<int64_t>(ceil_div(bytes, 16), 1); }

Enqueue prepare_together(const Transform& t, const Plan& plan, const Ring& ring, Builder& builder,
                         Buffer between) {
    const int64_t items = std::max(plan.passes[0].items(), plan.passes[1].items());
    const PassWriter first(t, plan, 0);
    const PassWriter second(t, plan, 1);
    const PassCode a = first.write(items);
    const PassCode b = second.write(items);
    const auto text = render(kernels::two_passes,
                             {{"tiles", ring.tiles},
                              {"lag", ring.lag},
                              {"ring", ring.blocks},
                              {"block_slabs", ring.block_slabs},

                              {"scratch_quads", quads(std::max(a.local_bytes, b.local_bytes))},

                              {"columns_a", a.columns},
                              {"width_a", plan.passes[0].width},
                              {"columns_b", b.columns},
                              {"width_b", plan.passes[1].width}});
    const Kernel kernel =
        builder.kernel({"fft_two_passes",
                        cat(header(t), ring_code(t.real, ring.uses_ptx), a.text, b.text, text),
                        {items},
                        {first.hooks()[0], second.hooks()[0]},
                        plan.resident,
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

std::string entering(const Transform& transform, const std::string& value, const std::string& k) {
    if (!transform.inverse) {
        return value;
    }
    // A real signal has no imaginary part in its first bin or its Nyquist bin, so those are
    // ignored.
    const auto ignored =
        transform.core().kind == Kind::to_real
            ? cat(k, " == 0 || 2 * ", k, " == ", transform.signal.length, " ? 0 : ")
            : "";
    return cat("(cplx)(", value, ".x, ", ignored, '-', value, ".y)");
}

std::string leaving(const Transform& transform, const std::string& value) {
    const Signal core = transform.core();
    const double scale =
        transform.scale * (core.kind == Kind::from_real && core.is_paired() ? 0.5 : 1);
    const auto times = scale == 1 ? "" : " * " + literal(transform.real, scale);
    // Subtracting from zero conjugates without making a negative zero.
    return cat("(cplx)(", value, ".x", times, ", ", transform.inverse ? "0 - " : "", value, ".y",
               times, ')');
}

Enqueue prepare_passes(const Transform& transform, const Plan& plan, Builder& builder) {
    for (size_t index = 0; index < plan.passes.size(); ++index) {
        builder.note(plan.passes.size() > 1
                         ? cat("pass ", index + 1, " of ", transform.core().length, ": ")
                         : "",
                     describe(plan.passes[index]));
    }
    const Buffer between = builder.scratch(
        transform.complex(), plan.scratch_slabs * transform.core().points() * transform.inner);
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
        const PassWriter writer(transform, plan, launches.size());
        const PassCode code = writer.write(tile.items());
        const auto text = render(kernels::pass, {{"scratch_quads", quads(code.local_bytes)},
                                                 {"pass", cat("pass", launches.size())},
                                                 {"width", tile.width}});
        launches.push_back({builder.kernel({"fft_pass",
                                            cat(header(transform), code.text, text),
                                            {tile.items()},
                                            writer.hooks(),
                                            plan.resident}),
                            builder.table(code.table), code.columns, tile.width});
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
