#include "statistics.hpp"

#include "stream_reduce.hpp"

namespace clweave::arrays {
namespace {

Array mapped(Subgraph& graph, const std::string& expression, const std::vector<Array>& inputs) {
    return graph.add("map", inputs, options({{"expr", expression}}));
}

Array reduced_as(const Stage& stage, Subgraph& graph, Array x, const char* fn, bool keepdims) {
    return graph.add("reduce", {x},
                     options({{"fn", fn}, {"axis", stage.value("axis")}, {"keepdims", keepdims}}));
}

/// Counts, unlike minima and maxima, exist for an empty axis too.
Array any_or_all(const Stage& stage, Subgraph& graph) {
    const bool is_any = stage.text("fn") == "any";
    const Array marks = mapped(graph, is_any ? "x != 0" : "x == 0", {Subgraph::input()});
    return mapped(graph, is_any ? "x != 0" : "x == 0",
                  {reduced_as(stage, graph, marks, "sum", stage.flag("keepdims"))});
}

/// Two passes, since a sum of squares less a squared sum loses the digits that the mean takes.
Array spread(const Stage& stage, const std::vector<size_t>& axes, Subgraph& graph) {
    const Array x = graph.add("cast", {Subgraph::input()},
                              options({{"dtype", stage.floating(stage.input().dtype)}}));
    const Array squares =
        mapped(graph, "abs2(x - y)", {x, reduced_as(stage, graph, x, "mean", true)});
    Array variance = reduced_as(stage, graph, squares, "mean", stage.flag("keepdims"));
    if (const double ddof = stage.real("ddof"); ddof != 0) {
        double count = 1;
        for (const size_t axis : axes) {
            count *= static_cast<double>(stage.input().shape[axis]);
        }
        variance = mapped(graph, count > ddof ? cat("x * ", count / (count - ddof)) : "x * inf",
                          {variance});
    }
    return stage.text("fn") == "std" ? mapped(graph, "sqrt(x)", {variance}) : variance;
}

/// The reduced axes become one, in the place of the last of them.
Array median(const Stage& stage, const std::vector<size_t>& axes, Subgraph& graph) {
    const Shape& shape = stage.input().shape;
    const size_t end = axes.empty() ? shape.size() : axes.back() + 1;
    std::vector<size_t> order;
    int64_t outer = 1;
    int64_t count = 1;
    for (size_t axis = 0; axis < end; ++axis) {
        if (std::ranges::count(axes, axis) == 0) {
            order.push_back(axis);
            outer *= shape[axis];
        } else {
            count *= shape[axis];
        }
    }
    order.insert(order.end(), axes.begin(), axes.end());
    for (size_t axis = end; axis < shape.size(); ++axis) {
        order.push_back(axis);
    }
    const Shape lines{outer, count, element_count(shape, end)};
    Array x = graph.add("transpose", {Subgraph::input()}, options({{"axes", order}}));
    x = graph.add("reshape", {x}, options({{"shape", lines}}));
    x = graph.add("median_of_axis", {x}, options({{"axis", 1}}));
    return graph.add("reshape", {x}, options({{"shape", stage.output().shape}}));
}

Array statistic(const Stage& stage, const std::vector<size_t>& axes, Subgraph& graph) {
    if (measures_spread(stage)) {
        return spread(stage, axes, graph);
    }
    if (stage.text("fn") != "median") {
        return any_or_all(stage, graph);
    }
    if (axes.size() != 1) {
        return median(stage, axes, graph);
    }
    return graph.add("median_of_axis", {Subgraph::input()},
                     options({{"axis", axes[0]}, {"keepdims", stage.flag("keepdims")}}));
}

} // namespace

bool is_statistic(const Stage& stage) {
    return std::ranges::count(statistic_names, stage.text("fn")) != 0;
}

bool measures_spread(const Stage& stage) {
    return stage.text("fn") == "var" || stage.text("fn") == "std";
}

Dtype statistic_dtype(const Stage& stage) {
    const Dtype floating = stage.floating(stage.input().dtype);
    return measures_spread(stage)         ? real_of(floating)
           : stage.text("fn") == "median" ? floating
                                          : Dtype::boolean;
}

Streaming statistic_streaming(const Stage& stage, const std::vector<size_t>& axes) {
    if (stage.text("fn") == "median") {
        return stream_across(stage.input(), axes);
    }
    return measures_spread(stage) ? spread_streaming(stage, axes)
                                  : Streaming{.kind = Streaming::Kind::expands};
}

void expand_statistic(const Stage& stage, const std::vector<size_t>& axes, Subgraph& graph) {
    if (stage.state_count() > 0) {
        expand_spread_block(stage, axes, graph);
    } else {
        graph.output(statistic(stage, axes, graph));
    }
}

} // namespace clweave::arrays
