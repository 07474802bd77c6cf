#include "stream_reduce.hpp"

#include <clweave/sdk/running_total.hpp>

namespace clweave::arrays {
namespace {

// The state is the count of values behind each result, and flat arrays: a RunningTotal, a product,
// the best values and their indices, or RunningTotals of the values and their squared deviations.
class ReductionBlock {
  public:
    ReductionBlock(const Stage& stage, const Combiner& combiner, int64_t values, Subgraph& graph)
        : stage_(stage), combiner_(combiner), graph_(graph),
          count_(map("x + y", {count_before_, graph.add("constant", {},
                                                        options({{"values", values},
                                                                 {"dtype", Dtype::int64}}))})) {}

    void add_sum() {
        Array x = Subgraph::input();
        if (combiner_.function == Function::mean && combiner_.input != combiner_.value) {
            x = cast(x, combiner_.value);
        }
        const RunningTotal total = RunningTotal{first_, second_}.plus(graph_, reduced("sum", x));
        Array result = total.value(graph_);
        if (combiner_.function == Function::mean) {
            result = map("x / y", {result, cast(count_, real_of(combiner_.value))});
        }
        finish(result, {total.sum, total.lost});
    }

    void add_product() {
        const Array product = map("where(z == 0, y, x * y)",
                                  {first_, reduced("prod", Subgraph::input()), count_before_});
        finish(product, {product});
    }

    /// The block's squared deviations from its own mean, and a term for how far that mean is from
    /// the earlier one (Chan, Golub and LeVeque).
    void add_spread() {
        const Dtype real = real_of(combiner_.value);
        const Array x = cast(Subgraph::input(), combiner_.value);
        const Array mean = graph_.add(
            "reduce", {x},
            options({{"fn", "mean"}, {"axis", stage_.value("axis")}, {"keepdims", true}}));
        const RunningTotal sum_before{first_, second_};
        const Array added = graph_.add(
            "map",
            {reduced("sum", map("abs2(x - y)", {x, mean})),
             reshaped(mean, {stage_.output().count()}), sum_before.value(graph_),
             cast(count_before_, real), cast(map("x - y", {count_, count_before_}), real)},
            options({{"expr", "own + where((a == 0) | (b == 0), 0, "
                              "abs2(mean - sum / a) * (a / (a + b) * b))"}}),
            {"own", "mean", "sum", "a", "b"});
        const RunningTotal sum = sum_before.plus(graph_, reduced("sum", x));
        const RunningTotal squares = RunningTotal{third_, fourth_}.plus(graph_, added);
        const auto variance = cat("x / max(y - ", stage_.real("ddof"), ", 0)");
        const auto result = stage_.text("fn") == "std" ? cat("sqrt(", variance, ')') : variance;
        finish(map(result.c_str(), {squares.value(graph_), cast(count_, real)}),
               {sum.sum, sum.lost, squares.sum, squares.lost});
    }

    void add_extreme() {
        const bool seeks_least =
            combiner_.function == Function::min || combiner_.function == Function::argmin;
        const std::string fn = seeks_least ? "min" : "max";
        const Array own = reduced(fn, Subgraph::input());
        const Array earlier = map("where(z == 0, y, x)", {first_, own, count_before_});
        const Array pair = graph_.add("stack", {earlier, own});
        const Array best = graph_.add("reduce", {pair}, options({{"fn", fn}, {"axis", 0}}));
        if (!combiner_.finds_index()) {
            finish(best, {best});
            return;
        }
        const Array winner =
            graph_.add("reduce", {pair}, options({{"fn", "arg" + fn}, {"axis", 0}}));
        const Array index = graph_.add(
            "map", {winner, count_before_, reduced("arg" + fn, Subgraph::input()), second_},
            options({{"expr", "where((winner == 1) | (count == 0), count + own, earlier)"}}),
            {"winner", "count", "own", "earlier"});
        finish(index, {best, index});
    }

  private:
    Array map(const char* expression, const std::vector<Array>& inputs) {
        return graph_.add("map", inputs, options({{"expr", expression}}));
    }

    Array cast(Array x, Dtype dtype) {
        return graph_.add("cast", {x}, options({{"dtype", dtype}}));
    }

    Array reshaped(Array x, const Shape& shape) {
        return graph_.add("reshape", {x}, options({{"shape", shape}}));
    }

    Array reduced(const std::string& fn, Array x) {
        return reshaped(
            graph_.add("reduce", {x}, options({{"fn", fn}, {"axis", stage_.value("axis")}})),
            {stage_.output().count()});
    }

    void finish(Array result, const std::vector<Array>& state) {
        graph_.output(reshaped(result, stage_.output().shape));
        graph_.output(count_);
        for (const Array array : state) {
            graph_.output(array);
        }
    }

    static constexpr Array count_before_{1};
    static constexpr Array first_{2};
    static constexpr Array second_{3};
    static constexpr Array third_{4};
    static constexpr Array fourth_{5};

    const Stage& stage_;
    const Combiner& combiner_;
    Subgraph& graph_;
    Array count_;
};

int64_t values_in_block(const Stage& stage, const std::vector<size_t>& axes) {
    int64_t values = 1;
    for (const size_t axis : axes) {
        values *= stage.input().shape[axis];
    }
    return values;
}

Combiner mean_combiner(const Stage& stage) {
    return {Function::mean, stage.input().dtype, stage.floating(stage.input().dtype)};
}

} // namespace

Streaming reduction_streaming(const Stage& stage, const Combiner& combiner,
                              const std::vector<size_t>& axes) {
    const size_t along = stream_axis(stage.input()).value();
    if (std::ranges::count(axes, along) == 0) {
        return {};
    }
    if (combiner.finds_index() && axes.size() > 1 &&
        element_count(stage.input().shape, 0, along) != 1) {
        throw invalid("gives a flat index, which depends on the stream's length; name one axis");
    }
    const ArrayType values(combiner.value, {stage.output().count()});
    Streaming total{.kind = Streaming::Kind::total, .state = {{Dtype::int64, {}}, values}};
    if (combiner.adds() || combiner.finds_index()) {
        total.state.push_back(values.with(combiner.result()));
    }
    return total;
}

void expand_reduction_block(const Stage& stage, const Combiner& combiner,
                            const std::vector<size_t>& axes, Subgraph& graph) {
    ReductionBlock block(stage, combiner, values_in_block(stage, axes), graph);
    if (combiner.adds()) {
        block.add_sum();
    } else if (combiner.multiplies()) {
        block.add_product();
    } else {
        block.add_extreme();
    }
}

Streaming spread_streaming(const Stage& stage, const std::vector<size_t>& axes) {
    Streaming total = reduction_streaming(stage, mean_combiner(stage), axes);
    if (total.kind == Streaming::Kind::total) {
        total.state.insert(total.state.end(), 2, total.state.back().with(stage.output().dtype));
    }
    return total;
}

void expand_spread_block(const Stage& stage, const std::vector<size_t>& axes, Subgraph& graph) {
    const Combiner combiner = mean_combiner(stage);
    ReductionBlock(stage, combiner, values_in_block(stage, axes), graph).add_spread();
}

} // namespace clweave::arrays
