// reduce, and the two private stages that a long leading axis expands into.
#include "operations.hpp"
#include "passes.hpp"

namespace clweave::arrays {
namespace {

constexpr int64_t largest_leaf = 64;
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
    const Stretch stretch = last_stretch(stage);
    return Layout::of(stage.input().shape, stretch.first, stretch.end);
}

Combiner combiner_of(const Stage& stage) {
    const auto function = static_cast<Function>(
        std::ranges::find(function_names, stage.text("fn")) - function_names.begin());
    const Dtype input = stage.input().dtype;
    if (stage.has("dtype")) {
        return {function, input, stage.dtype("dtype")};
    }
    if (function == Function::mean) {
        return {function, input, stage.floating(input)};
    }
    return {function, input, function == Function::sum ? sum_dtype(input) : input};
}

ArrayType infer_reduce(const Stage& stage) {
    const Combiner combiner = combiner_of(stage);
    auto axes = reduced_axes(stage);
    if (combiner.finds_index() && stage.value("axis").is_list() && axes.size() != 1) {
        throw invalid(stage.text("fn"), " takes one axis or all; reshape to merge the axes first")
            .at("axis");
    }
    ArrayType result = stage.input().with(combiner.result());
    std::ranges::reverse(axes);
    for (const size_t axis : axes) {
        if (result.shape[axis] == 0 && !combiner.adds()) {
            throw invalid("axis ", axis, " of ", shape_text(stage.input().shape),
                          " is empty, so it has no ", stage.text("fn"),
                          "; only sum and mean accept that");
        }
        erase_axis(result, axis);
        if (stage.flag("keepdims")) {
            insert_axis(result, axis, 1);
        }
    }
    return result;
}

/// Leaves grow once there are 4096 of them, or once their totals would outgrow a GPU's cache.
int64_t leaf_rows(const Layout& layout) {
    const int64_t rows = layout.outer * layout.count;
    const int64_t wanted = std::max(rows / 4096, rows * layout.inner >> 22);
    return std::clamp<int64_t>(round_down_to_power(wanted), 2, largest_leaf);
}

/// One launch can finish the leaves' totals if they are few, or have columns for many work-groups.
bool splits_into_leaves(const Layout& layout) {
    const bool few = layout.outer * ceil_div(layout.count, leaf_rows(layout)) <= 8192;
    const bool wide = layout.inner >= 16 && layout.outer * layout.inner >= 128;
    return layout.inner > 1 && layout.count > largest_leaf && (few || wide);
}

void expand_into_leaves(const Stage& stage, Subgraph& graph) {
    const Combiner combiner = combiner_of(stage);
    const Layout layout = layout_of(stage);
    const Array totals = graph.add("reduce_leaves", {Subgraph::input()},
                                   options({{"fn", combiner.adds() ? "sum" : stage.text("fn")},
                                            {"axis", stage.value("axis")},
                                            {"dtype", combiner.value},
                                            {"leaf", leaf_rows(layout)}}));
    Value rest = stage.options;
    rest.set("divisor", layout.count);
    graph.output(graph.add("reduce_finish", {totals}, rest));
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
    if (stage.input().count() == 0 || combiner_of(stage).finds_index()) {
        return;
    }
    if (const Stretch stretch = last_stretch(stage); !stretch.is_all) {
        expand_by_stretch(stage, stretch, graph);
    } else if (splits_into_leaves(layout_of(stage))) {
        expand_into_leaves(stage, graph);
    }
}

/// The sum of nothing is 0, and its mean NaN.
std::optional<Point> empty_point(const Stage& stage, const Device& /*device*/) {
    if (stage.input().count() != 0) {
        return std::nullopt;
    }
    return stage.text("fn") == "mean" ? Point::gather("return (clw_out)(NAN);") : all_zeros();
}

Enqueue prepare_reduce(const Stage& stage, Builder& builder) {
    const Combiner combiner = combiner_of(stage);
    const Layout layout = layout_of(stage);
    Pass first{.layout = layout, .segment = layout.segment_for(8192), .divisor = layout.count};
    if (first.segments() == 1) {
        return in_turn({plan_pass(builder, combiner, first)});
    }
    first.target = totals_buffer(builder, combiner, first);
    const Pass second{.layout = {layout.outer, first.segments(), layout.inner},
                      .segment = first.segments(),
                      .source = first.target,
                      .divisor = layout.count};
    return in_turn({plan_pass(builder, combiner, first), plan_pass(builder, combiner, second)});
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

/// Keeps the rank: the first reduced axis counts the leaves, and the others have length 1.
ArrayType infer_leaves(const Stage& stage) {
    const Stretch stretch = last_stretch(stage);
    ArrayType result = stage.input().with(stage.dtype("dtype"));
    int64_t length = ceil_div(layout_of(stage).count, stage.integer("leaf"));
    for (size_t axis = stretch.first; axis < stretch.end; ++axis) {
        result.shape[axis] = std::exchange(length, 1);
        result.axes[axis] = {};
    }
    return result;
}

Enqueue prepare_leaves(const Stage& stage, Builder& builder) {
    const Pass pass{.layout = layout_of(stage), .segment = stage.integer("leaf"), .in_order = true};
    return in_turn({plan_pass(builder, combiner_of(stage), pass)});
}

Fold leaves_fold(const Stage& stage, const Device& /*device*/) {
    const Layout layout = layout_of(stage);
    Fold form = combiner_of(stage).fold();
    form.count = layout.count;
    form.leaf = stage.integer("leaf");
    form.inner = layout.inner;
    return form;
}

Enqueue prepare_finish(const Stage& stage, Builder& builder) {
    const Layout layout = layout_of(stage);
    const Pass pass{.layout = layout, .segment = layout.count, .divisor = stage.integer("divisor")};
    return in_turn({plan_pass(builder, combiner_of(stage), pass)});
}

Operation& add_reduction(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .input("x")
        .choice("fn", function_names,
                "What to compute. argmin and argmax give the first such index, as int64, and over "
                "all axes the flat one")
        .option<Shape>("axis", "all", "Axis or axes to reduce; argmin and argmax take one, or all")
        .or_words({"all"})
        .anchor();
}

} // namespace

void add_reduce(Plugin& plugin) {
    const char* keepdims_help = "Keep each reduced axis with length 1, so the result broadcasts";
    add_reduction(plugin, "reduce",
                  "Reduces along axes, as NumPy does: integers sum in 64 bits, NaN propagates, and "
                  "complex values order by real, then imaginary part. Sums have pairwise accuracy, "
                  "and the same bits on every run.")
        .option<bool>("keepdims", false, keepdims_help)
        .flags(CLW_OP_UNKNOWN_LENGTH)
        .infer(infer_reduce)
        .expand(expand_reduce)
        .point(empty_point)
        .prepare(prepare_reduce)
        .row(reduce_row);

    add_reduction(plugin, "reduce_leaves", "Combines each run of `leaf` rows into one, in order.")
        .required<Dtype>("dtype", "Type of the totals")
        .required<int64_t>("leaf", "Rows in a run", positive_length)
        .flags(CLW_OP_PRIVATE)
        .infer(infer_leaves)
        .prepare(prepare_leaves)
        .fold(leaves_fold);

    add_reduction(plugin, "reduce_finish", "Combines the totals of reduce_leaves in one launch.")
        .option<bool>("keepdims", false, keepdims_help)
        .required<int64_t>("divisor", "Values behind each mean", positive_length)
        .flags(CLW_OP_PRIVATE)
        .infer(infer_reduce)
        .prepare(prepare_finish);
}

} // namespace clweave::arrays
