// fft_axis: one transform along one axis. What does not fit its kernels expands into smaller ones.
#include "ops/operations.hpp"

#include "emit/passes.hpp"
#include "plan/permuted.hpp"
#include "plan/stack.hpp"

namespace fft {
namespace {

const std::vector<std::string> kind_names{"complex", "from_real", "to_real"};

size_t axis_of(const Stage& stage) { return static_cast<size_t>(stage.integer("axis")); }

ArrayType along_axis(const Stage& stage, Dtype dtype, int64_t length) {
    ArrayType result = stage.input().with(dtype);
    result.shape[axis_of(stage)] = length;
    return result;
}

Outputs infer_axis(const Stage& stage) {
    const Transform t = transform_of(stage);
    if (t.row != 0 && t.inverse) {
        return along_axis(stage, t.complex(), t.samples);
    }
    return t.signal.kind == Kind::to_real ? along_axis(stage, t.real, t.signal.length)
                                          : along_axis(stage, t.complex(), t.signal.bins());
}

class AxisExpansion {
  public:
    AxisExpansion(const Stage& stage, Subgraph& graph)
        : stage_(stage), graph_(graph), t_(transform_of(stage)), axis_(axis_of(stage)) {}

    Array expand(bool line_fits) {
        const Array x = Subgraph::input();
        if (t_.signal.lines > 1) {
            return axis_by_axis(x);
        }
        if (t_.row != 0) {
            return matrix_steps(graph_, x, axis_, t_);
        }
        if (t_.signal.kind == Kind::complex) {
            return is_smooth(t_.signal.length) ? four_step(graph_, x, axis_, t_)
                                               : bluestein(graph_, x, axis_, t_);
        }
        // The tangle joins the two ends of a line, so it cannot work on a part of one.
        if (t_.signal.is_paired() && line_fits) {
            return t_.inverse ? of_pairs(graph_.add("fft_tangle", {x}, stage_.options))
                              : graph_.add("fft_tangle", {of_pairs(x)}, stage_.options);
        }
        return t_.inverse ? graph_.add("map", {whole(rearranged(x, "mirror"), t_.signal.length)},
                                       options({{"expr", "real(x)"}}))
                          : resized(graph_, whole(x, t_.signal.length), axis_, t_.signal.bins());
    }

  private:
    Array whole(Array x, int64_t length) {
        return graph_.add(
            "fft_axis", {x},
            axis_options(axis_, {Kind::complex, length}, t_.inverse, t_.scale, t_.real));
    }

    // A plane that one of the job's devices joined, and that another cannot hold on chip.
    Array axis_by_axis(Array x) {
        const Signal down{Kind::complex, t_.signal.lines};
        const Signal across{Kind::complex, t_.signal.length / down.length};
        x = reshaped(graph_, x, {t_.outer, down.length, across.length});
        x = graph_.add("fft_axis", {x}, axis_options(2, across, t_.inverse, 1, t_.real));
        x = graph_.add("fft_axis", {x}, axis_options(1, down, t_.inverse, t_.scale, t_.real));
        return reshaped(graph_, x, stage_.output().shape);
    }

    Array rearranged(Array x, const char* how) {
        return graph_.add(
            "fft_rearrange", {x},
            options(
                {{"axis", axis_}, {"length", t_.signal.length}, {"how", how}, {"dtype", t_.real}}));
    }

    Array of_pairs(Array x) {
        return t_.inverse ? rearranged(whole(x, t_.signal.points()), "unpair")
                          : whole(rearranged(x, "pair"), t_.signal.points());
    }

    const Stage& stage_;
    Subgraph& graph_;
    Transform t_;
    size_t axis_;
};

// A pass that only tangles is cheaper than a third pass of butterflies, unless that is in a ring.
bool is_faster_as_pairs(const Plan& whole, const Device& device) {
    const Transform& transform = whole.transform;
    const size_t passes = whole.passes.size();
    if (transform.signal.kind != Kind::from_real || !transform.signal.is_paired() || passes <= 2 ||
        whole.suits_ring) {
        return false;
    }
    Transform pairs = transform;
    pairs.signal = {Kind::complex, transform.signal.points()};
    const auto plan = make_plan(pairs, device, {});
    return plan && plan->passes.size() < passes;
}

// Tunings have no say here. A stage that stays has a default plan, which any tuning falls back on.
void expand_axis(const Stage& stage, Subgraph& graph) {
    if (stage.output().count() == 0) {
        return;
    }
    const Transform t = transform_of(stage);
    const bool line_fits = holds_line(graph.device(), t);
    const auto plan = line_fits ? make_plan(t, graph.device(), {}) : std::nullopt;
    if (plan && !is_faster_as_pairs(*plan, graph.device())) {
        return;
    }
    if (line_fits && t.signal.kind == Kind::complex && t.signal.lines == 1 && t.row == 0 &&
        is_smooth(t.signal.length)) {
        throw failure("a transform of ", t.signal.length, " points has no plan for work-groups of ",
                      graph.device().max_group_size, " with ", graph.device().local_bytes,
                      " bytes of local memory");
    }
    graph.output(AxisExpansion(stage, graph).expand(line_fits));
}

void split_lines(const Stage& stage, Piece& piece) {
    const size_t axis = axis_of(stage);
    piece.output.set(axis, 0, stage.output().shape[axis]);
    piece.follow_except(0, axis);
}

// A pass over memory does about 12 levels of butterflies, and a chirp takes two longer transforms.
void split_axis(const Stage& stage, Piece& piece) {
    split_lines(stage, piece);
    const int64_t n = stage.integer("length");
    const double passes = std::max(std::log2(n) / 12, 1.0) * (is_smooth(n) ? 1 : 4);
    piece.work =
        passes * static_cast<double>(piece.inputs[0].count() * size_of(stage.input().dtype) +
                                     piece.output.count() * size_of(stage.output().dtype));
}

std::optional<Row> axis_row(const Stage& stage, const Device& device, int32_t lanes,
                            int32_t /*run*/) {
    const Transform t = transform_of(stage);
    // A row of one bin would have to be in every lane, and gains nothing from a chain.
    if (axis_of(stage) + 1 != stage.input().rank() || t.signal.bins() == 1 || t.row != 0) {
        return std::nullopt;
    }
    const auto tile = plan_row(t, device, lanes);
    if (!tile || (device.kind == CLW_DEVICE_CPU && !can_chain_on_stack(*tile))) {
        return std::nullopt;
    }
    return row_form(t, *tile);
}

std::optional<Route> pair_route(const Stage& first, const Stage& second, const Device& device) {
    if (device.kind == CLW_DEVICE_CPU) {
        return std::nullopt;
    }
    return route_of_pair(plan_to_run(transform_of(first), device),
                         plan_to_run(transform_of(second), device), device);
}

Operation& add_with_axis_options(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .required<int64_t>("axis", "Counted from the front")
        .required<int64_t>("length", "Of the signal")
        .choice("kind", kind_names, "Which side is real")
        .required<bool>("inverse", "The sign of the exponent")
        .required<double>("scale", "Multiplies the result")
        .required<Dtype>("dtype", "The precision")
        .option<int64_t>("lines", 1, "If several, the axis is a plane, transformed both ways")
        .option<int64_t>("row", 0, "If not 0, the bins run down the columns of a matrix this wide")
        .option<int64_t>("samples", 0, "With `row`, the length of the signal without its padding")
        .anchor();
}

Outputs infer_rearranged(const Stage& stage) {
    const auto& how = stage.text("how");
    const Dtype real = stage.dtype("dtype");
    return along_axis(stage, how == "unpair" ? real : complex_of(real),
                      stage.integer("length") / (how == "pair" ? 2 : 1));
}

Point rearranged_point(const Stage& stage, const Device& /*device*/) {
    const auto k = cat('i', axis_of(stage));
    const auto at = [&](const std::string& index) {
        auto coordinates = coordinate_names(stage.input().rank());
        coordinates[axis_of(stage)] = index;
        return cat("in0(", join(coordinates), ')');
    };
    const int64_t n = stage.integer("length");
    if (stage.text("how") == "pair") {
        const auto part = [&](const char* offset) {
            return converted(at(cat("2 * ", k, offset)), stage.input().dtype, stage.dtype("dtype"));
        };
        return Point::gather(cat("return (clw_out)(", part(""), ", ", part(" + 1"), ");"));
    }
    if (stage.text("how") == "unpair") {
        return Point::gather(
            cat("const clw_in0 z = ", at(k + " / 2"), ";\nreturn ", k, " & 1 ? z.y : z.x;"));
    }
    // The first bin is real, and so is the Nyquist bin of an even length.
    const auto is_real = cat(k, " == 0", n % 2 == 0 ? cat(" || ", k, " == ", n / 2) : "");
    return Point::gather(cat("const clw_out z = ",
                             converted(at(cat("min(", k, ", (clw_index)", n, " - ", k, ')')),
                                       stage.input().dtype, stage.output().dtype),
                             ";\nreturn (clw_out)(z.x, ", is_real, " ? 0 : ", k, " > ", n / 2,
                             " ? -z.y : z.y);"));
}

void split_rearranged(const Stage& stage, Piece& piece) {
    const size_t axis = axis_of(stage);
    const int64_t first = piece.output.start[axis];
    const int64_t end = piece.output.end(axis);
    const int64_t n = stage.integer("length");
    Region& input = piece.inputs[0];
    piece.follow_except(0, axis);
    if (stage.text("how") == "pair") {
        input.set(axis, 2 * first, 2 * end);
    } else if (stage.text("how") == "unpair") {
        input.set(axis, first / 2, ceil_div(end, 2));
    } else {
        input.set(axis, std::min(first, n - end + 1), std::min({end, n - first + 1, n / 2 + 1}));
    }
}

} // namespace

Transform transform_of(const Stage& stage) {
    const Shape& shape = stage.input().shape;
    const Shape whole = stage.whole().input().shape;
    return {
        {static_cast<Kind>(std::ranges::find(kind_names, stage.text("kind")) - kind_names.begin()),
         stage.integer("length"), stage.integer("lines")},
        element_count(shape, 0, axis_of(stage)),
        element_count(shape, axis_of(stage) + 1),
        stage.input().dtype,
        stage.dtype("dtype"),
        stage.flag("inverse"),
        stage.real("scale"),
        element_count(whole, 0, axis_of(stage)),
        element_count(whole, axis_of(stage) + 1),
        stage.integer("row"),
        stage.integer("samples")};
}

Value axis_options(size_t axis, const Signal& signal, bool inverse, double scale, Dtype real) {
    return options({{"axis", axis},
                    {"length", signal.length},
                    {"lines", signal.lines},
                    {"kind", kind_names.at(static_cast<size_t>(signal.kind))},
                    {"inverse", inverse},
                    {"scale", scale},
                    {"dtype", real}});
}

void add_axis_operations(Plugin& plugin) {
    add_with_axis_options(plugin, "fft_axis", "A transform along one axis.")
        .infer(infer_axis)
        .expand(expand_axis)
        .prepare([](const Stage& stage, Builder& builder) {
            const Device& device = builder.device();
            const Plan plan = following_memory(plan_to_run(transform_of(stage), device), builder);
            return prepare_passes(route_of(plan, device), builder);
        })
        .anchor([](const Stage& stage, const Device& device) {
            return Anchor{.in_order = !can_follow_memory(transform_of(stage), device)};
        })
        .pair([](const Stage& first, const Stage& second,
                 const Device& device) { return pair_route(first, second, device).has_value(); },
              [](const Stage& first, const Stage& second, Builder& builder) {
                  return prepare_passes(pair_route(first, second, builder.device()).value(),
                                        builder);
              })
        .row(axis_row)
        .split(split_axis)
        .tune(list_candidates);
    add_with_axis_options(plugin, "fft_tangle",
                          "Between a real row's transform and that of its pairs.")
        .infer([](const Stage& stage) {
            const Transform t = transform_of(stage);
            return along_axis(stage, t.complex(), t.signal.outputs());
        })
        .prepare([](const Stage& stage, Builder& builder) {
            return prepare_tangle(transform_of(stage), builder);
        })
        .split(split_lines);
    plugin
        .operation("fft_rearrange",
                   "A real signal or its half spectrum, as complex values and back.")
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .required<int64_t>("axis", "Counted from the front")
        .required<int64_t>("length", "Of the real signal")
        .choice("how", {"pair", "unpair", "mirror"},
                "Reals to pairs, pairs to reals, or half a spectrum to the whole")
        .required<Dtype>("dtype", "The precision")
        .infer(infer_rearranged)
        .point(rearranged_point)
        .split(split_rearranged);
}

} // namespace fft
