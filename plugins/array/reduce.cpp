// reduce, in one launch. A long axis expands into the stages of partial_reduce.cpp, and
// some functions into those of statistics.cpp.
#include "operations.hpp"
#include "partial_reduce.hpp"
#include "statistics.hpp"
#include "stream_reduce.hpp"

namespace clweave::arrays {
namespace {

constexpr int64_t longest_row = 32768;

/// The axes to reduce, in rising order.
std::vector<size_t> reduced_axes(const Stage& stage) {
    const ArrayType& x = stage.input();
    std::vector<size_t> axes;
    if (stage.value("axis").is_text()) {
        for (size_t axis = 0; axis < x.rank(); ++axis) {
            axes.push_back(axis);
        }
        return axes;
    }
    for (const int64_t given : stage.integers("axis")) {
        const size_t axis = x.axis(given);
        if (std::ranges::count(axes, axis) != 0) {
            throw invalid("axis ", axis, " is named twice; list each axis once").at("axis");
        }
        axes.push_back(axis);
    }
    std::ranges::sort(axes);
    return axes;
}

/// The last stretch of reduced axes that no kept axis divides. Axes of length 1 do not count.
struct Stretch {
    size_t first;
    size_t end;
    bool is_all; ///< nothing is left to reduce before it
};

Stretch last_stretch(const Stage& stage) {
    const Shape& shape = stage.input().shape;
    auto axes = reduced_axes(stage);
    std::erase_if(axes, [&](size_t axis) { return shape[axis] == 1; });
    if (axes.empty()) {
        return {shape.size(), shape.size(), true};
    }
    const size_t end = axes.back() + 1;
    size_t first = end;
    while (!axes.empty() && element_count(shape, axes.back() + 1, first) == 1) {
        first = axes.back();
        axes.pop_back();
    }
    return {first, end, axes.empty()};
}

Layout layout_of(const Stage& stage) {
    const Stretch stretch = last_stretch(stage.whole());
    return Layout::of(stage.input().shape, stretch.first, stretch.end);
}

Combiner combiner_of(const Stage& stage) {
    const Function function = function_of(stage);
    const Dtype input = stage.input().dtype;
    if (function == Function::mean) {
        return {function, input, stage.floating(input)};
    }
    const bool widens = function == Function::sum || function == Function::prod;
    return {function, input, widens ? sum_dtype(input) : input};
}

Dtype combined_dtype(const Stage& stage, const std::vector<size_t>& axes) {
    const Combiner combiner = combiner_of(stage);
    if (combiner.finds_index() && stage.value("axis").is_list() && axes.size() != 1) {
        throw invalid(stage.text("fn"), " takes one axis or all; reshape to merge the axes first")
            .at("axis");
    }
    for (const size_t axis : axes) {
        if (stage.input().shape[axis] == 0 && !combiner.adds() && !combiner.multiplies()) {
            throw invalid("axis ", axis, " of ", shape_text(stage.input().shape),
                          " is empty, so it has no ", stage.text("fn"),
                          "; concat a first value to it");
        }
    }
    return combiner.result();
}

ArrayType infer_reduce(const Stage& stage) {
    if (stage.real("ddof") != 0 && !measures_spread(stage)) {
        throw invalid("'ddof' applies only to var and std; remove it").at("ddof");
    }
    auto axes = reduced_axes(stage);
    ArrayType result = stage.input().with(is_statistic(stage) ? statistic_dtype(stage)
                                                              : combined_dtype(stage, axes));
    std::ranges::reverse(axes);
    for (const size_t axis : axes) {
        erase_axis(result, axis);
        if (stage.flag("keepdims")) {
            insert_axis(result, axis, 1);
        }
    }
    return result;
}

void expand_by_stretch(const Stage& stage, const Stretch& stretch, Subgraph& graph) {
    Shape axes;
    for (size_t axis = stretch.first; axis < stretch.end; ++axis) {
        axes.push_back(static_cast<int64_t>(axis));
    }
    const Array part =
        graph.add("reduce", {Subgraph::input()},
                  options({{"fn", stage.text("fn")}, {"axis", axes}, {"keepdims", true}}));
    graph.output(graph.add("reduce", {part}, stage.options));
}

void expand_reduce(const Stage& stage, Subgraph& graph) {
    if (is_statistic(stage)) {
        expand_statistic(stage, reduced_axes(stage), graph);
        return;
    }
    if (stage.state_count() > 0) {
        expand_reduction_block(stage, combiner_of(stage), reduced_axes(stage), graph);
        return;
    }
    if (stage.input().count() == 0) {
        return;
    }
    if (const Stretch stretch = last_stretch(stage); !stretch.is_all) {
        expand_by_stretch(stage, stretch, graph);
    } else {
        expand_into_parts(stage, combiner_of(stage), layout_of(stage), graph);
    }
}

void split_reduce(const Stage& stage, Piece& piece) {
    const auto axes = reduced_axes(stage);
    for (size_t axis = 0, kept = 0; axis < stage.input().rank(); ++axis) {
        if (std::ranges::count(axes, axis) == 0) {
            piece.follow(0, axis, stage.flag("keepdims") ? axis : kept++);
        }
    }
}

/// The sum of nothing is 0, its product 1, and its mean NaN.
std::optional<Point> empty_point(const Stage& stage, const Device& /*device*/) {
    if (stage.input().count() != 0) {
        return std::nullopt;
    }
    if (stage.text("fn") == "prod") {
        return Point::gather(
            cat("return ", converted("1", Dtype::int32, stage.output().dtype), ';'));
    }
    return stage.text("fn") == "mean" ? Point::gather("return (clw_out)(NAN);") : all_zeros();
}

Enqueue prepare_reduce(const Stage& stage, Builder& builder) {
    const Layout layout = layout_of(stage);
    const Pass pass{.layout = layout,
                    .segment = layout.count,
                    .divisor = layout.count,
                    .whole = layout_of(stage.whole())};
    return in_turn({plan_pass(builder, combiner_of(stage), pass)});
}

std::optional<Row> reduce_row(const Stage& stage, const Device& device, int32_t lanes,
                              int32_t run) {
    const ArrayType& x = stage.input();
    const Combiner combiner = combiner_of(stage);
    const auto axes = reduced_axes(stage);
    if (combiner.finds_index() || axes.size() != 1 || axes[0] + 1 != x.rank() || x.count() == 0 ||
        x.shape.back() > longest_row) {
        return std::nullopt;
    }
    return combiner.row(x.shape.back(), lanes, run, device);
}

} // namespace

void add_reduce(Plugin& plugin) {
    auto functions = function_names;
    functions.insert(functions.end(), statistic_names.begin(), statistic_names.end());
    plugin
        .operation("reduce",
                   "Reduces along axes, as NumPy does: integers sum and multiply in 64 bits, NaN "
                   "propagates, and complex values order by real, then imaginary part. Sums have "
                   "pairwise accuracy, "
                   "and the same bits on every run.")
        .input("x")
        .choice("fn", functions,
                "What to compute. argmin and argmax give the first such index, as int64, and over "
                "all axes the flat one")
        .option<Shape>("axis", "all", "Axis or axes to reduce; argmin and argmax take one, or all")
        .or_words({"all"})
        .option<bool>("keepdims", false,
                      "Keep each reduced axis with length 1, so the result broadcasts")
        .option<double>("ddof", 0, "For var and std: the divisor is the count less this",
                        Range{0, any_length.maximum})
        .stream([](const Stage& stage) {
            return is_statistic(stage)
                       ? statistic_streaming(stage, reduced_axes(stage))
                       : reduction_streaming(stage, combiner_of(stage), reduced_axes(stage));
        })
        .infer(infer_reduce)
        .expand(expand_reduce)
        .point(empty_point)
        .prepare(prepare_reduce)
        .anchor()
        .row(reduce_row)
        .split(split_reduce);
    add_partial_reductions(plugin);
}

} // namespace clweave::arrays
