// dct, idct, dst and idst. Each is a Fourier transform between index maps and products, which the
// host fuses into its kernel. Types 2 to 4 use Makhoul's order: the even samples, and then the odd
// ones backwards.
#include "ops/operations.hpp"

#include "emit/roots.hpp"
#include "kernels.hpp"

namespace fft {
namespace {

constexpr int64_t most_tabled_roots = 4096;

// scale * root(step * k + offset, turn) for each k, conjugated from `conjugate_from` on.
struct Roots {
    int64_t count = 1;
    int64_t turn = 1;
    int64_t step = 1;
    int64_t offset = 0;
    int64_t conjugate_from = count;
    double scale = 1;
    double first_scale = scale; ///< for k = 0
};

struct Basis {
    bool is_sine;
    int64_t type;

    /// Half the period of the signal's symmetric extension.
    [[nodiscard]] int64_t half_period(int64_t n) const {
        return type == 1 ? n + (is_sine ? 1 : -1) : n;
    }

    /// The frequency of the first result, in steps between results.
    [[nodiscard]] double first_frequency() const { return type > 2 ? 0.5 : is_sine ? 1 : 0; }

    [[nodiscard]] Basis transposed() const {
        return {is_sine, type == 2 ? 3 : type == 3 ? 2 : type};
    }
};

// One transform of real data along one axis.
class CosineExpansion {
  public:
    CosineExpansion(Subgraph& graph, size_t axis, int64_t n, Dtype real, double scale, bool ortho)
        : graph_(graph), axis_(axis), n_(n), real_(real), scale_(scale),
          end_weight_(ortho ? std::sqrt(2.0) : 1) {}

    Array transform(Array x, const Basis& basis) {
        if (basis.type == 1) {
            return basis.is_sine ? sine_1(x) : cosine_1(x);
        }
        // A sine is a cosine of the mirrored frequency, with every other sign turned.
        if (basis.type == 2) {
            return basis.is_sine ? reversed(cosine_2(alternating(x))) : cosine_2(x);
        }
        x = basis.is_sine ? reversed(x) : x;
        x = basis.type == 3 ? cosine_3(x) : cosine_4(x);
        return basis.is_sine ? alternating(x) : x;
    }

  private:
    [[nodiscard]] int64_t bins() const { return n_ / 2 + 1; }

    Array map(const std::vector<Array>& inputs, const std::string& expr) {
        return graph_.add("map", inputs, options({{"expr", expr}}));
    }

    Array along(const char* operation, const std::vector<Array>& inputs, Value settings) {
        settings.set("axis", axis_);
        return graph_.add(operation, inputs, settings);
    }

    Array fourier(Array x, Kind kind, int64_t length, double scale = 1) {
        return graph_.add("fft_axis", {x},
                          axis_options(axis_, {kind, length}, kind == Kind::to_real, scale, real_));
    }

    Array reversed(Array x) { return along("slice", {x}, options({{"step", -1}})); }
    Array alternating(Array x) { return map({x}, cat("where((i", axis_, " & 1) == 0, x, -x)")); }

    Array folded(Array x) {
        if (n_ <= 2) {
            return x;
        }
        const Array even = along("slice", {x}, options({{"step", 2}}));
        const Array odd = along("slice", {x}, options({{"start", n_ / 2 * 2 - 1}, {"step", -2}}));
        return along("concat", {even, odd}, {});
    }

    Array reordered(const std::vector<Array>& inputs, const char* how) {
        return along("dct_reorder", inputs, options({{"length", n_}, {"how", how}}));
    }

    Array roots_beside(Array x, const Roots& roots) {
        Shape shape(graph_.type(x).rank() - axis_, 1);
        shape[0] = roots.count;
        return graph_.add("dct_roots", {},
                          options({{"shape", shape},
                                   {"turn", roots.turn},
                                   {"step", roots.step},
                                   {"offset", roots.offset},
                                   {"conjugate_from", roots.conjugate_from},
                                   {"scale", roots.scale},
                                   {"first_scale", roots.first_scale},
                                   {"dtype", real_}}));
    }

    Array with_weighted_ends(Array x, double weight) {
        if (weight == 1) {
            return x;
        }
        return map({x}, cat("where((i", axis_, " == 0) | (i", axis_, " == ", n_ - 1, "), x * ",
                            weight, ", x)"));
    }

    Array cosine_1(Array x) {
        x = with_weighted_ends(x, end_weight_);
        const Array back =
            along("slice", {x}, options({{"start", n_ - 2}, {"stop", 0}, {"step", -1}}));
        x = fourier(along("concat", {x, back}, {}), Kind::from_real, 2 * (n_ - 1), scale_);
        return with_weighted_ends(map({x}, "real(x)"), 1 / end_weight_);
    }

    Array sine_1(Array x) {
        const Array ahead = along("pad", {map({x}, "-x")}, options({{"before", 1}, {"after", 1}}));
        x = fourier(along("concat", {ahead, reversed(x)}, {}), Kind::from_real, 2 * (n_ + 1),
                    scale_);
        return along("slice", {map({x}, "imag(x)")}, options({{"start", 1}, {"stop", n_ + 1}}));
    }

    // With V the spectrum in Makhoul's order, result k is 2 Re(V[k] root(k, 4 n)).
    Array cosine_2(Array x) {
        x = reordered({fourier(folded(x), Kind::from_real, n_)}, "mirror");
        const Roots roots{.count = n_,
                          .turn = 4 * n_,
                          .conjugate_from = bins(),
                          .scale = 2 * scale_,
                          .first_scale = 2 * scale_ / end_weight_};
        return map({x, roots_beside(x, roots)}, "real(x * y)");
    }

    // Type 2 backwards: V[k] is (x[k] - i x[n - k]) / root(k, 4 n), where x[n] is 0.
    Array cosine_3(Array x) {
        Array tail =
            along("slice", {x}, options({{"start", n_ - 1}, {"stop", n_ - bins()}, {"step", -1}}));
        tail = along("pad", {tail}, options({{"before", 1}}));
        const Roots roots{.count = bins(),
                          .turn = 4 * n_,
                          .conjugate_from = 0,
                          .scale = scale_,
                          .first_scale = scale_ * end_weight_};
        x = map({resized(graph_, x, axis_, bins()), tail, roots_beside(x, roots)},
                "complex(x, -y) * z");
        x = fourier(x, Kind::to_real, n_);
        const bool fits =
            holds_line(graph_.device(), {.signal = {Kind::to_real, n_}, .real = real_});
        return reordered(fits ? std::vector{x} : std::vector{x, x}, "unfold");
    }

    // The odd samples change sign, and half a step of frequency is a turn before the transform.
    Array cosine_4(Array x) {
        x = map({folded(alternating(x)), roots_beside(x, {.count = n_, .turn = 2 * n_})}, "x * y");
        const Roots roots{.count = n_, .turn = 8 * n_, .step = 2, .offset = 1, .scale = 2 * scale_};
        return map({fourier(x, Kind::complex, n_), roots_beside(x, roots)}, "real(x * y)");
    }

    Subgraph& graph_;
    size_t axis_;
    int64_t n_;
    Dtype real_;
    double scale_;
    double end_weight_; ///< what makes a transform orthogonal
};

struct CosineVariant {
    bool is_sine;
    bool inverse;

    [[nodiscard]] ArrayType infer(const Stage& stage) const {
        const Basis basis{is_sine, stage.integer("type")};
        const auto axes = distinct_axes(stage);
        ArrayType result = stage.input().with(stage.floating(stage.input().dtype));
        for (const size_t axis : axes) {
            const int64_t given = stage.input().needed_length(axis);
            const int64_t n = axis == axes.back() && stage.has("n") ? stage.integer("n") : given;
            if (n < 1 || basis.half_period(n) < 1) {
                throw invalid("the transform along axis ", axis, " of ",
                              shape_text(stage.input().shape), " would have ", n,
                              n == 1 ? " point; type 1 needs at least 2" : " points; set 'n'");
            }
            result.shape[axis] = n;
            Axis& own = result.axes[axis];
            own = reciprocal(own, {Kind::from_real, 2 * basis.half_period(n)}, inverse);
            own.start = inverse ? 0 : basis.first_frequency() * own.step;
        }
        return result;
    }

    [[nodiscard]] Array of_reals(const Stage& stage, Subgraph& graph, Array x) const {
        const Basis basis{is_sine, stage.integer("type")};
        const auto& norm = stage.text("norm");
        for (const size_t axis : distinct_axes(stage)) {
            const int64_t n = stage.output().shape[axis];
            CosineExpansion expansion(graph, axis, n, real_of(stage.output().dtype),
                                      norm_scale(norm, inverse, 2 * basis.half_period(n)),
                                      norm == "ortho");
            x = expansion.transform(resized(graph, x, axis, n),
                                    inverse ? basis.transposed() : basis);
        }
        return x;
    }

    void expand(const Stage& stage, Subgraph& graph) const {
        const Dtype dtype = stage.output().dtype;
        Array x = Subgraph::input();
        if (stage.input().dtype != dtype) {
            x = graph.add("cast", {x}, options({{"dtype", dtype}}));
        }
        if (!is_complex(dtype)) {
            graph.output(of_reals(stage, graph, x));
            return;
        }
        const auto part = [&](const char* expr) {
            return of_reals(stage, graph, graph.add("map", {x}, options({{"expr", expr}})));
        };
        graph.output(graph.add("map", {part("real(x)"), part("imag(x)")},
                               options({{"expr", "complex(x, y)"}})));
    }
};

Point reorder_point(const Stage& stage, const Device& /*device*/) {
    const auto axis = static_cast<size_t>(stage.integer("axis"));
    const auto k = cat('i', axis);
    const auto n = cat("(clw_index)", stage.integer("length"));
    const auto at = [&](const char* call, const std::string& index) {
        auto coordinates = coordinate_names(stage.input().rank());
        coordinates[axis] = index;
        return cat(call, '(', join(coordinates), ')');
    };
    if (stage.text("how") == "mirror") {
        return Point::gather(cat("return ", at("in0", cat("min(", k, ", ", n, " - ", k, ')')), ';'),
                             cat(at("put", k), ";\nif (", k, " > 0 && 2 * ", k, " < ", n, ") { ",
                                 at("put", cat(n, " - ", k)), "; }"));
    }
    const bool is_alone = stage.inputs.size() == 1;
    const auto place = cat("2 * ", k, " < ", n, " ? 2 * ", k, " : 2 * (", n, " - ", k, ") - 1");
    return Point::gather(cat("return ", k, " & 1 ? ",
                             at(is_alone ? "in0" : "in1", cat(n, " - 1 - ", k, " / 2")), " : ",
                             at("in0", k + " / 2"), ';'),
                         is_alone ? at("put", place) + ';' : "");
}

void split_reorder(const Stage& stage, Piece& piece) {
    const auto axis = static_cast<size_t>(stage.integer("axis"));
    const int64_t first = piece.output.start[axis];
    const int64_t end = piece.output.end(axis);
    const int64_t n = stage.integer("length");
    piece.follow_except(0, axis);
    if (stage.text("how") == "mirror") {
        piece.inputs[0].set(axis, std::min(first, n - end + 1),
                            std::min({end, n - first + 1, n / 2 + 1}));
    } else if (stage.inputs.size() == 2) {
        piece.inputs[1] = piece.inputs[0];
        piece.inputs[0].set(axis, first / 2, ceil_div(end, 2));
        piece.inputs[1].set(axis, n - ceil_div(end, 2), n - first / 2);
    }
}

Table roots_table(const Stage& stage) {
    std::vector<Exact> roots;
    for (int64_t k = 0; k < stage.whole().output().count(); ++k) {
        const Exact w =
            root(k * stage.integer("step") + stage.integer("offset"), stage.integer("turn"));
        const long double scale = stage.real(k == 0 ? "first_scale" : "scale");
        roots.push_back(scale * (k >= stage.integer("conjugate_from") ? std::conj(w) : w));
    }
    Constants constants;
    constants.add(roots);
    return constants.table(stage.output().dtype);
}

// A table saves a launch, but cannot be cut to fit the memory.
Point roots_point(const Stage& stage, const Device& /*device*/) {
    const Dtype real = stage.dtype("dtype");
    const int64_t turn = stage.integer("turn");
    if (stage.whole().output().count() <= most_tabled_roots) {
        Point point = Point::value("return table0[i];", 0);
        point.tables.push_back(roots_table(stage));
        return point;
    }
    Point point = Point::value(
        render(kernels::dct_roots, {{"root", root_macro("dct_root", real, turn, for_points)},
                                    {"integer", root_integer(turn)},
                                    {"step", stage.integer("step")},
                                    {"offset", stage.integer("offset")},
                                    {"conjugate_from", stage.integer("conjugate_from")},
                                    {"scale", literal(real, stage.real("scale"))},
                                    {"first_scale", literal(real, stage.real("first_scale"))}}),
        30);
    point.declarations = common_code(real, for_points);
    return point;
}

void add_cosine_points(Plugin& plugin) {
    plugin.operation("dct_reorder", "What follows the Fourier transform in a cosine transform.")
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .input("again", all_types, "The same array, so that a chunk can have two distant stretches",
               CLW_PORT_OPTIONAL)
        .required<int64_t>("axis", "Counted from the front")
        .required<int64_t>("length", "Of the result")
        .choice("how", {"mirror", "unfold"},
                "Half a spectrum and its mirror image, unconjugated; or out of Makhoul's order")
        .infer([](const Stage& stage) {
            ArrayType result = stage.input();
            result.shape[stage.integer("axis")] = stage.integer("length");
            return result;
        })
        .point(reorder_point)
        .split(split_reorder);
    plugin.operation("dct_roots", "Scaled roots of unity at even steps.")
        .flags(CLW_OP_PRIVATE)
        .required<Shape>("shape", "With one length that is not 1")
        .required<int64_t>("turn", "The roots in a whole turn")
        .required<int64_t>("step", "Between elements")
        .required<int64_t>("offset", "Of the first element")
        .required<int64_t>("conjugate_from", "The first element that turns the other way")
        .required<double>("scale", "Multiplies each element but the first")
        .required<double>("first_scale", "Multiplies the first")
        .required<Dtype>("dtype", "The precision")
        .infer([](const Stage& stage) {
            return ArrayType(complex_of(stage.dtype("dtype")), stage.integers("shape"));
        })
        .point(roots_point);
}

void add_cosine_transform(Plugin& plugin, const char* name, CosineVariant variant) {
    plugin
        .operation(name, cat("The ", variant.inverse ? "inverse " : "", "discrete ",
                             variant.is_sine ? "sine" : "cosine", " transform, as scipy.fft.", name,
                             "n."))
        .flags(CLW_OP_LATER_BUILT_IN)
        .stream(stream_across_axes)
        .input("x")
        .option<int64_t>("type", 2, "Which of the four; an inverse undoes the same type",
                         Range{1, 4})
        .option<Shape>("axes", Shape{-1}, "The axes to transform")
        .optional<int64_t>("n", "Cuts the last of `axes` to this length, or pads it with zeros",
                           Range{1, 0x1p40})
        .choice("norm", {"backward", "ortho", "forward"},
                "Which direction divides by about twice the length; ortho is orthogonal")
        .infer([variant](const Stage& stage) { return variant.infer(stage); })
        .expand([variant](const Stage& stage, Subgraph& graph) { variant.expand(stage, graph); });
}

} // namespace

void add_cosine_transforms(Plugin& plugin) {
    add_cosine_transform(plugin, "dct", {false, false});
    add_cosine_transform(plugin, "idct", {false, true});
    add_cosine_transform(plugin, "dst", {true, false});
    add_cosine_transform(plugin, "idst", {true, true});
    add_cosine_points(plugin);
}

} // namespace fft
