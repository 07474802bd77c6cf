// With n = n1 * n2 * ..., each pass but the last transforms columns of [n1, n2 * ...] in place, in
// the scratch buffer. The last reads rows and writes columns, which undoes the digit reversal.
#include "emit/pass_code.hpp"

#include "emit/cpu_runs.hpp"
#include "kernels.hpp"

namespace fft {
namespace {

class PassWriter {
  public:
    PassWriter(const Pass& pass, std::string name)
        : pass_(pass), t_(pass.transform), tile_(pass.tile), name_(std::move(name)),
          others_(tile_.columns / t_.inner),
          stride_(tile_.columns / element_count(pass.done, 0, pass.done.size())) {}

    [[nodiscard]] PassCode write(int64_t group_items) {
        const auto [slab, column] = slab_and_column();
        const Twist twist{name_ + "_root",
                          cat("(clw_uindex)(", column, ") % ", pass_.next ? tile_.columns : stride_,
                              " / ", t_.inner)};
        const TileCode code =
            tile_.vector != 0 ? cpu_tile_code(tile_, twist) : gpu_tile_code(tile_, twist, false);
        const int64_t exchange_bytes = ceil_div(code.local_bytes, 16) * 16;
        const auto where =
            render(kernels::pass_place,
                   {{"slab", slab},
                    {"column", column},
                    {"other", is_alone() ? "0" : cat("(clw_uindex)c / ", t_.inner)},
                    {"inside", is_alone() ? "c" : cat("(clw_uindex)c % ", t_.inner)}});
        auto access = render(kernels::pass_access, {{"description", describe(tile_)},
                                                    {"pass", name_},
                                                    {"place", where},
                                                    {"source", address(pass_.from)},
                                                    {"load", load()},
                                                    {"store", store()}});
        if (pass_.next) {
            access += render(kernels::pass_relay, {{"pass", name_},
                                                   {"place", where},
                                                   {"whole_tiles", has_whole_tiles()},
                                                   {"relayed", relayed()},
                                                   {"entering", entering(*pass_.next, "x", "k")}});
        }
        if (tile_.vector != 0) {
            const auto between = address(pass_.last ? pass_.from : pass_.to);
            access += cpu_runs(
                t_, tile_, {name_, pass_.done.empty(), pass_.last, slab, column, between, stride_},
                hooks_);
        }
        return {cat(code.declarations,
                    tile_.twist != 0 ? root_macro(twist.root, t_.real, tile_.twist) : "", macros_,
                    access, tile(code.body, group_items)),
                code.constants.table(t_.complex()), exchange_bytes, hooks_};
    }

  private:
    [[nodiscard]] bool is_alone() const { return pass_.done.empty() && pass_.last; }

    [[nodiscard]] bool has_whole_tiles() const {
        return (pass_.spans_slabs ? pass_.done[0] : tile_.columns) % tile_.width == 0;
    }

    // Of the transform `first + row`.
    [[nodiscard]] std::pair<std::string, std::string> slab_and_column() const {
        const bool is_plain = tile_.order.apart == 1;
        const bool whole = has_whole_tiles() && is_plain;
        const std::string line = whole      ? "first"
                                 : is_plain ? "first + row"
                                            : tile_.order.line("first + row");
        auto index = cat("(clw_uindex)(", line, ')');
        int64_t columns = tile_.columns;
        std::string further = whole ? " + row" : "";
        // A lone pass's columns are a batch, so their count may be an argument of the kernel.
        if (is_alone() && !has_ring() && columns > 32) {
            const auto operands = cat('(', columns, ", ", line, ')');
            return {"clw_index_quotient" + operands, cat("clw_index_remainder", operands, further)};
        }
        if (pass_.spans_slabs) {
            const auto tile = cat("(clw_uindex)first / ", tile_.width);
            index =
                cat('(', tile, " / ", pass_.done[1], " * ", tile_.width, whole ? ")" : " + row)");
            columns = pass_.done[0];
            further += cat(" + (clw_index)(", tile, " % ", pass_.done[1], ") * ", columns);
        }
        return {cat("(clw_index)(", index, " / ", columns, ')'),
                cat("(clw_index)(", index, " % ", columns, ')', further)};
    }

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

    // Where the transform starts among the boxes, and how far on its element k lies.
    [[nodiscard]] std::pair<std::string, std::string> in_boxes(const Boxes& boxes,
                                                               bool has_columns) const {
        const int64_t box = boxes.height * boxes.width;
        const auto offset = [&](bool is_column, const std::string& index) {
            const int64_t side = is_column ? boxes.width : boxes.height;
            const int64_t tile = is_column ? boxes.rows * side : boxes.columns * side;
            const int64_t usual = is_column ? tile : box;
            const int64_t within = is_column == boxes.by_columns ? box / side : 1;
            if (!boxes.alternate && usual == side * within) {
                return cat(index, " * ", within);
            }
            const auto pitch = boxes.alternate
                                   ? cat("(swapped ? ", is_column ? box : tile, " : ", usual, ')')
                                   : cat(usual);
            return cat(index, " / ", side, " * ", pitch, " + ", index, " % ", side, " * ", within);
        };
        const int64_t count = has_columns ? boxes.columns : boxes.rows;
        const bool whole = count % tile_.width == 0;
        const auto index = pass_.spans_slabs ? cat("((clw_uindex)first / ", tile_.width, ')')
                           : whole           ? "(clw_uindex)first"
                                             : "(clw_uindex)(first + row)";
        const auto line =
            cat('(', index, " % ", count, whole && !pass_.spans_slabs ? " + row)" : ")");
        const auto slab =
            pass_.spans_slabs ? " + " + offset(true, cat("((uint)row * ", tile_.padded, ')')) : "";
        return {cat(index, " / ", count, " * ", boxes.rows * boxes.columns, " + ",
                    offset(has_columns, line), slab),
                offset(!has_columns, "(uint)k")};
    }

    // The same, in the order of the array.
    [[nodiscard]] std::pair<std::string, std::string> in_order() const {
        std::string block = cat("(clw_uindex)c / ", stride_);
        if (pass_.last) {
            // The columns are in the output's order, whose digits run the other way.
            std::string reversed = "0";
            int64_t below = 1;
            for (const int64_t length : pass_.done) {
                reversed = cat('(', reversed, " * ", length, " + ", block, " / ", below, " % ",
                               length, ')');
                below *= length;
            }
            block = reversed;
        }
        return {cat("o * ", tile_.columns * tile_.signal.bins(), " + ", block, " * ",
                    stride_ * tile_.signal.bins(), " + (clw_uindex)c % ", stride_),
                cat("(clw_index)k * ", stride_)};
    }

    // Of element k of column c.
    [[nodiscard]] std::string address(const Place& place) const {
        if (place.kind == Place::array) {
            return "0";
        }
        const auto [start, step] =
            place.boxes ? in_boxes(*place.boxes, place.has_columns) : in_order();
        const bool shifts = place.kind == Place::ring || !has_ring();
        return cat('(', place.kind == Place::ring ? "ring" : "between", " + (clw_index)(",
                   shifts ? "shift + " : "", start, ") + (clw_index)(", step, "))");
    }

    [[nodiscard]] bool has_ring() const {
        return pass_.from.kind == Place::ring || pass_.to.kind == Place::ring;
    }

    // The second transform's input, from the first's result `value`.
    std::string relayed() {
        hooks_.push_back(relay_hook(view(tile_.signal.outputs())));
        return cat("relay(", place("k"), ", (", leaving(t_, "value"), "))");
    }

    // A CPU's vectors lie along the last axis of a view, so that axis has all the columns or none.
    [[nodiscard]] Shape view(int64_t elements) const {
        if (t_.row != 0) {
            return {t_.outer, others_, elements};
        }
        if (tile_.vector == 0) {
            return {t_.outer, elements, others_, t_.inner};
        }
        return tile_.columns_out ? Shape{t_.outer, elements, tile_.columns}
                                 : Shape{t_.outer, elements};
    }

    [[nodiscard]] std::string place(const char* k) const {
        if (t_.row != 0) {
            return cat("o, other, ", k);
        }
        return cat("o, ", k,
                   tile_.vector == 0   ? ", other, inside"
                   : tile_.columns_out ? ", c"
                                       : "");
    }

    [[nodiscard]] std::string loaded(const std::string& coordinates) const {
        return converted(cat("load0(", coordinates, ')'), t_.input, t_.complex());
    }

    std::string load() {
        if (pass_.from.kind != Place::array) {
            return cat("const cplx x = ", has_ring() ? "get_between(" : "*(", name_,
                       "_source(PASS_ARGS, first, row, k));\nreturn ",
                       pass_.done.empty() ? entering(t_, "x", "k") : "x", ';');
        }
        if (t_.row != 0 && !t_.inverse) {
            hooks_.push_back(load_hook(0, {t_.outer, t_.samples}));
            return render(kernels::load_samples,
                          {{"row", t_.row}, {"samples", t_.samples}, {"sample", loaded("o, at")}});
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
        if (pass_.to.kind != Place::array) {
            const auto value = pass_.last && !pass_.next ? relayed() : "value";
            return has_ring() ? cat("put_between(", address(pass_.to), ", ", value, ");")
                              : cat('*', address(pass_.to), " = ", value, ';');
        }
        return cat("const cplx y = ", leaving(t_, "value"), ";\n", store_result());
    }

    std::string store_result() {
        const Signal& signal = t_.signal;
        if (t_.row != 0 && t_.inverse) {
            hooks_.push_back(store_hook(0, {t_.outer, t_.samples}));
            return render(kernels::store_samples, {{"row", t_.row}, {"samples", t_.samples}});
        }
        if (signal.kind == Kind::from_real && !is_alone()) {
            hooks_.push_back(store_hook(0, {t_.outer, signal.bins(), t_.inner}));
            return render(kernels::store_bins, {{"first_bins", pass_.done[0]},
                                                {"first_length", pass_.first_length},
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

    const Pass& pass_;
    const Transform& t_;
    const Tile& tile_;
    std::string name_;
    int64_t others_; ///< the columns that are digits of the other passes
    int64_t stride_; ///< between a transform's elements in the scratch buffer
    std::vector<Hook> hooks_;
    std::string macros_;
};

} // namespace

PassCode pass_code(const Pass& pass, const std::string& name, int64_t group_items) {
    return PassWriter(pass, name).write(group_items);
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
