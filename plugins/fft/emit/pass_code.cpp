// With n = n1 * n2 * ..., each pass but the last transforms columns of [n1, n2 * ...] in place, in
// the scratch buffer. The last reads rows and writes columns, which undoes the digit reversal.
#include "emit/pass_code.hpp"

#include "emit/cpu_runs.hpp"
#include "kernels.hpp"

namespace fft {
namespace {

class PassWriter {
  public:
    PassWriter(const Transform& transform, const Plan& plan, size_t index)
        : t_(transform), plan_(plan), tile_(plan.passes[index]), name_(cat("pass", index)),
          first_(index == 0), last_(index + 1 == plan.passes.size()),
          others_(tile_.columns / transform.inner) {
        for (size_t earlier = 0; earlier < index; ++earlier) {
            done_.push_back(plan.passes[earlier].signal.bins());
        }
        stride_ = tile_.columns / element_count(done_, 0, done_.size());
    }

    [[nodiscard]] PassCode write(int64_t group_items) {
        const bool whole = has_whole_tiles() && tile_.order.apart == 1;
        const auto line = tile_.order.apart == 1 ? "first + row" : tile_.order.line("first + row");
        const auto column =
            whole ? by_columns("remainder", "first") + " + row" : by_columns("remainder", line);
        const auto slab = by_columns("quotient", whole ? "first" : line);
        const Twist twist{name_ + "_root",
                          cat("(clw_uindex)(", column, ") % ", stride_, " / ", t_.inner)};
        const TileCode code =
            tile_.vector != 0 ? cpu_tile_code(tile_, twist) : gpu_tile_code(tile_, twist, false);
        const int64_t exchange_bytes = ceil_div(code.local_bytes, 16) * 16;
        auto access = render(kernels::pass_access,
                             {{"description", describe(tile_)},
                              {"pass", name_},
                              {"slab", slab},
                              {"column", column},
                              {"other", is_alone() ? "0" : cat("(clw_uindex)c / ", t_.inner)},
                              {"inside", is_alone() ? "c" : cat("(clw_uindex)c % ", t_.inner)},
                              {"load", load()},
                              {"store", store()}});
        if (tile_.vector != 0) {
            access += cpu_runs(t_, tile_, {name_, first_, last_, slab, column, between(), stride_},
                               hooks_);
        }
        return {cat(code.declarations,
                    tile_.twist != 0 ? root_macro(twist.root, t_.real, tile_.twist) : "", macros_,
                    access, tile(code.body, group_items)),
                code.constants.table(t_.complex()), exchange_bytes, hooks_};
    }

  private:
    [[nodiscard]] bool is_alone() const { return first_ && last_; }

    // A lone pass's columns are a batch, so their count may be an argument of the kernel.
    [[nodiscard]] std::string by_columns(std::string_view result, std::string_view index) const {
        return is_alone() && tile_.columns > 32
                   ? cat("clw_index_", result, '(', tile_.columns, ", ", index, ')')
                   : cat("(clw_index)((clw_uindex)(", index, result == "quotient" ? ") / " : ") % ",
                         tile_.columns, ')');
    }

    [[nodiscard]] bool has_whole_tiles() const { return tile_.columns % tile_.width == 0; }

    [[nodiscard]] std::string tile(const std::string& body, int64_t group_items) const {
        std::vector<Hole> holes{{"pass", name_},
                                {"width", tile_.width},
                                {"whole_tiles", has_whole_tiles()},
                                {"body", body}};
        if (tile_.vector != 0) {
            return render(kernels::cpu_tile, holes);
        }
        holes.insert(holes.end(), {{"lanes", tile_.schedule.lanes},
                                   {"has_idle_items", group_items > tile_.items()}});
        return render(kernels::gpu_tile, holes);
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
                   wraps ? cat("(clw_uindex)o % ", plan_.scratch_slabs) : "o", " * ", plan_.slab,
                   " + ", block, " * ", stride_ * tile_.signal.bins(), " + (clw_uindex)c % ",
                   stride_, ") + (clw_index)k * ", stride_, ')');
    }

    // A CPU's vectors lie along the last axis of a view, so that axis has all the columns or none.
    [[nodiscard]] Shape view(int64_t elements) const {
        if (tile_.vector == 0) {
            return {t_.outer, elements, others_, t_.inner};
        }
        return tile_.columns_out ? Shape{t_.outer, elements, tile_.columns}
                                 : Shape{t_.outer, elements};
    }

    [[nodiscard]] std::string place(const char* k) const {
        return cat("o, ", k,
                   tile_.vector == 0   ? ", other, inside"
                   : tile_.columns_out ? ", c"
                                       : "");
    }

    [[nodiscard]] std::string loaded(const std::string& coordinates) const {
        return converted(cat("load0(", coordinates, ')'), t_.input, t_.complex());
    }

    std::string load() {
        if (!first_) {
            return cat("return ", plan_.ring ? "get_between" : "*", between(), ';');
        }
        const int64_t elements = (is_alone() ? t_.signal : tile_.signal).inputs();
        if (t_.signal.kind == Kind::to_real && !is_alone()) {
            hooks_.push_back(load_hook(0, {t_.outer, t_.signal.bins(), t_.inner}));
            macros_ = root_macro("bin_root", t_.real, t_.signal.length);
            return render(kernels::load_pairs, {{"others", others_},
                                                {"half", t_.signal.points()},
                                                {"real", t_.real},
                                                {"bin", loaded("o, bin, inside")},
                                                {"mirror", loaded("o, mirror, inside")}});
        }
        if (!tile_.signal.is_paired() || tile_.signal.kind != Kind::from_real) {
            hooks_.push_back(load_hook(0, view(elements)));
            return cat("const cplx x = ", loaded(place("k")), ";\nreturn ", entering(t_, "x", "k"),
                       ';');
        }
        if (tile_.columns == 1 && tile_.vector == 0) {
            hooks_.push_back(load_hook(0, {t_.outer, 2 * elements}, 2));
            return cat(opencl_type(t_.input),
                       " x[2];\nload0_wide(o, 2 * k, x);\nreturn (cplx)((real)x[0], (real)x[1]);");
        }
        hooks_.push_back(load_hook(0, view(2 * elements)));
        return cat("return (cplx)((real)load0(", place("2 * k"), "), (real)load0(",
                   place("2 * k + 1"), "));");
    }

    std::string store() {
        if (!last_) {
            return plan_.ring ? cat("put_between(", between(), ", value);")
                              : cat('*', between(), " = value;");
        }
        return cat("const cplx y = ", leaving(t_, "value"), ";\n", store_result());
    }

    std::string store_result() {
        const Signal& signal = t_.signal;
        if (signal.kind == Kind::from_real && !is_alone()) {
            hooks_.push_back(store_hook(0, {t_.outer, signal.bins(), t_.inner}));
            return render(kernels::store_bins, {{"first_bins", done_[0]},
                                                {"first_length", plan_.passes[0].signal.length},
                                                {"step", signal.length / tile_.signal.length},
                                                {"length", signal.length}});
        }
        if (!signal.is_paired() || signal.kind != Kind::to_real) {
            hooks_.push_back(store_hook(0, view((is_alone() ? signal : tile_.signal).outputs())));
            return cat("store0(", place("k"), ", y", signal.kind == Kind::to_real ? ".x" : "",
                       ");");
        }
        const auto pair = cat("const clw_index at = 2 * ((clw_index)k * ", others_, " + other);\n");
        if (t_.inner == 1 && tile_.vector != 0) {
            hooks_.push_back(store_hook(0, {t_.outer, signal.length}));
            return pair + "store0(o, at, y.x);\nstore0(o, at + 1, y.y);";
        }
        if (t_.inner == 1) {
            hooks_.push_back(store_hook(0, {t_.outer, signal.length}, 2));
            return pair + "const real parts[2] = {y.x, y.y};\nstore0_wide(o, at, parts);";
        }
        hooks_.push_back(store_hook(0, {t_.outer, signal.length, t_.inner}));
        return pair + "store0(o, at, inside, y.x);\nstore0(o, at + 1, inside, y.y);";
    }

    const Transform& t_;
    const Plan& plan_;
    const Tile& tile_;
    std::string name_;
    bool first_;
    bool last_;
    int64_t others_;     ///< the columns that are digits of the other passes
    Factors done_;       ///< the outputs of each pass before
    int64_t stride_ = 1; ///< between a transform's elements in the scratch buffer
    std::vector<Hook> hooks_;
    std::string macros_;
};

} // namespace

PassCode pass_code(const Transform& transform, const Plan& plan, size_t index,
                   int64_t group_items) {
    return PassWriter(transform, plan, index).write(group_items);
}

std::string entering(const Transform& transform, const std::string& value, const std::string& k) {
    if (!transform.inverse) {
        return value;
    }
    // A real signal has no imaginary part in its first bin or its Nyquist bin, so those are
    // ignored.
    const auto ignored =
        transform.signal.kind == Kind::to_real
            ? cat(k, " == 0 || 2 * ", k, " == ", transform.signal.length, " ? 0 : ")
            : "";
    return cat("(cplx)(", value, ".x, ", ignored, '-', value, ".y)");
}

double result_scale(const Transform& transform) {
    const Signal& signal = transform.signal;
    return transform.scale * (signal.kind == Kind::from_real && signal.is_paired() ? 0.5 : 1);
}

std::string leaving(const Transform& transform, const std::string& value) {
    const double scale = result_scale(transform);
    const auto times = scale == 1 ? "" : " * " + literal(transform.real, scale);
    // NVIDIA's compiler would merge a bare product with the next stage's sum. Subtracting from zero
    // also conjugates without making a negative zero.
    const char* plus = scale == 1 ? "" : "0 + ";
    return cat("(cplx)(", plus, value, ".x", times, ", ", transform.inverse ? "0 - " : plus, value,
               ".y", times, ')');
}

} // namespace fft
