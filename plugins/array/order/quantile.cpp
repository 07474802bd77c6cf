// quantile, and median_of_axis, to which `reduce` expands.
#include "quantile.hpp"

#include <numeric>

namespace clweave::arrays::ordering {
namespace {

bool takes_all_axes(const Stage& stage) { return stage.value("axis").is_text(); }

bool lists_fractions(const Stage& stage) { return stage.has("q") && stage.value("q").is_list(); }

std::vector<size_t> quantile_axes(const Stage& stage) {
    if (!takes_all_axes(stage)) {
        return {stage.input().axis(stage.integer("axis"))};
    }
    std::vector<size_t> axes(stage.input().rank());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

std::vector<double> fractions_of(const Stage& stage) {
    auto fractions = stage.has("q") ? real_numbers(stage, "q") : std::vector{0.5};
    for (const double q : fractions) {
        if (!(q >= 0 && q <= 1)) {
            throw invalid("'q' must be from 0 to 1, not ", q,
                          q > 1 && q <= 100 ? "; divide a percentile by 100" : "")
                .at("q");
        }
    }
    return fractions;
}

Quantiles quantiles_of(const Stage& stage) {
    const ArrayType& x = stage.input();
    const Lines lines =
        takes_all_axes(stage) ? Lines{{1, x.count(), 1}} : Lines::along(x, quantile_axes(stage)[0]);
    Quantiles quantiles{lines, Keys{x.dtype}, stage.output().dtype, !stage.has("q"), {}, {}};
    for (const double q : fractions_of(stage)) {
        const double place = q * static_cast<double>(lines.length() - 1);
        quantiles.ranks.push_back(static_cast<int64_t>(place));
        quantiles.weights.push_back(place - std::floor(place));
    }
    return quantiles;
}

ArrayType infer_quantile(const Stage& stage) {
    ArrayType result = stage.input().with(stage.floating(stage.input().dtype));
    auto axes = quantile_axes(stage);
    std::ranges::reverse(axes);
    for (const size_t axis : axes) {
        erase_axis(result, axis);
        if (stage.flag("keepdims")) {
            insert_axis(result, axis, 1);
        }
    }
    const int64_t wanted = std::ssize(fractions_of(stage));
    if (lists_fractions(stage)) {
        insert_axis(result, 0, wanted);
    }
    return result;
}

void expand_quantile(const Stage& stage, Subgraph& graph) {
    const ArrayType& result = stage.output();
    if (stage.input().count() == 0 || result.count() == 0) {
        graph.output(filled(graph, result.shape, result.dtype, "nan"));
    } else if (const Quantiles quantiles = quantiles_of(stage);
               !selects_in_one_launch(quantiles, graph.device())) {
        graph.output(reshaped(graph, expand_long_quantiles(quantiles, graph), result.shape));
    }
}

void split_quantile(const Stage& stage, Piece& piece) {
    const auto axes = quantile_axes(stage);
    size_t result_axis = 0;
    if (lists_fractions(stage)) {
        piece.output.set(result_axis++, 0, stage.output().shape[0]);
    }
    for (size_t axis = 0; axis < stage.input().rank(); ++axis) {
        if (std::ranges::count(axes, axis) == 0) {
            piece.follow(0, axis, result_axis++);
        } else if (stage.flag("keepdims")) {
            ++result_axis;
        }
    }
}

void describe_quantile(Operation& operation) {
    operation.option<int64_t>("axis", -1, "Axis to take them along")
        .or_words({"all"})
        .option<bool>("keepdims", false, "Keep that axis with length 1, so the result broadcasts")
        .infer(infer_quantile)
        .stream(
            [](const Stage& stage) { return stream_across(stage.input(), quantile_axes(stage)); })
        .expand(expand_quantile)
        .split(split_quantile)
        .anchor([](const Stage& stage, const Device& device) {
            return Anchor{.reads = selection_reads(quantiles_of(stage), device)};
        })
        .prepare([](const Stage& stage, Builder& builder) {
            return plan_selection(quantiles_of(stage), builder);
        });
}

} // namespace

void add_quantiles(Plugin& plugin) {
    describe_quantile(
        plugin
            .operation("quantile",
                       "Gives quantiles along an axis, as numpy.quantile: it interpolates linearly "
                       "between neighbours. They are NaN if the axis is empty or holds a NaN.")
            .flags(CLW_OP_LATER_BUILT_IN)
            .input("x", all_types & ~complex_types)
            .required<option::Numbers>(
                "q", "A fraction from 0 to 1, or a list of them, which becomes the first axis"));

    describe_quantile(plugin.operation("median_of_axis", "Gives the medians along an axis.")
                          .flags(private_flags)
                          .input("x"));
}

} // namespace clweave::arrays::ordering
