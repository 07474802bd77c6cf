// reduce_leaves combines short runs of rows in order, which a chain of rows can do on chip.
// reduce_segments combines long runs, each on many work-items. reduce_finish and reduce_totals
// combine what those two leave.
#include "partial_reduce.hpp"

#include "operations.hpp"

namespace clweave::arrays {
namespace {

constexpr int64_t largest_leaf = 64;
// Past this, the leaves' totals are combined once more before they leave a chunk.
constexpr int64_t most_leaf_bytes = 32 << 20;
constexpr int64_t leaves_in_segment = 32;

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

class Parts {
  public:
    Parts(const Stage& stage, const Combiner& combiner, const Layout& layout, Subgraph& graph)
        : stage_(stage), combiner_(combiner), layout_(layout), graph_(graph) {}

    std::optional<Array> add() {
        if (!combiner_.finds_index() && splits_into_leaves(layout_)) {
            return by_leaves();
        }
        const int64_t usual = layout_.segment_for(8192);
        const int64_t rows = std::min(usual, rows_that_fit(std::min<int64_t>(layout_.inner, 16)));
        return rows < layout_.count
                   ? std::optional(by_segments(flat_input(), combiner_.input, rows))
                   : std::nullopt;
    }

  private:
    [[nodiscard]] int64_t rows_that_fit(int64_t columns) const {
        const int64_t row_bytes =
            columns * std::max(size_of(combiner_.input), size_of(combiner_.value));
        return round_down_to_power(
            std::max<int64_t>(graph_.device().memory_bytes / 8 / row_bytes, 2));
    }

    [[nodiscard]] Value settings(int64_t rows) const {
        return options({{"fn", stage_.text("fn")},
                        {"dtype", combiner_.value},
                        {"rows", rows},
                        {"divisor", layout_.count}});
    }

    Array flat_input() {
        return graph_.add("reshape", {Subgraph::input()},
                          options({{"shape", Shape{layout_.outer, layout_.count, layout_.inner}}}));
    }

    Array by_leaves() {
        // Rows too long for the memory are cut into columns instead.
        const int64_t fitting = std::max<int64_t>(rows_that_fit(layout_.inner), 8);
        const int64_t leaf = std::min(leaf_rows(layout_), fitting);
        Value first = settings(leaf);
        first.set("fn", combiner_.adds() ? "sum" : stage_.text("fn"));
        const Array totals = graph_.add("reduce_leaves", {flat_input()}, first);
        const int64_t leaves = ceil_div(layout_.count, leaf);
        const bool many =
            graph_.type(totals).bytes() > most_leaf_bytes || leaves > rows_that_fit(1);
        return many && leaves > leaves_in_segment
                   ? by_segments(totals, combiner_.value, leaves_in_segment)
                   : graph_.add("reduce_finish", {totals}, settings(leaf));
    }

    Array by_segments(Array x, Dtype input, int64_t rows) {
        const Array totals = graph_.add("reduce_segments", {x}, settings(rows));
        Value last = settings(rows);
        last.set("input", input);
        return graph_.add("reduce_totals", {totals}, last);
    }

    const Stage& stage_;
    const Combiner& combiner_;
    const Layout& layout_;
    Subgraph& graph_;
};

Combiner part_combiner(const Stage& stage) {
    return {function_of(stage), stage.has("input") ? stage.dtype("input") : stage.input().dtype,
            stage.dtype("dtype")};
}

Layout part_layout(const Stage& stage) {
    const Shape& shape = stage.input().shape;
    return {shape.at(0), shape.at(1), shape.at(2)};
}

/// Combines each run of `rows` rows.
Pass runs_pass(const Stage& stage) {
    return {.layout = part_layout(stage),
            .segment = stage.integer("rows"),
            .whole = part_layout(stage.whole())};
}

/// Combines all the rows.
Pass final_pass(const Stage& stage) {
    Pass pass = runs_pass(stage);
    pass.source_segment = std::exchange(pass.segment, pass.layout.count);
    pass.divisor = stage.integer("divisor");
    return pass;
}

ArrayType infer_runs(const Stage& stage) {
    const Pass pass = runs_pass(stage);
    return {part_combiner(stage).result(), {pass.layout.outer, pass.segments(), pass.layout.inner}};
}

ArrayType infer_final(const Stage& stage) {
    const Layout layout = part_layout(stage);
    return {part_combiner(stage).result(), {layout.outer, 1, layout.inner}};
}

void split_final(const Stage& /*stage*/, Piece& piece) { piece.follow_except(0, 1); }

void split_runs(const Stage& stage, Piece& piece) {
    const int64_t rows = stage.integer("rows");
    piece.follow(0, 0, 0);
    piece.follow(0, 2, 2);
    piece.inputs[0].set(1, piece.output.start[1] * rows, piece.output.end(1) * rows);
    if (stage.output().rank() == 4) {
        piece.output.set(3, 0, stage.output().shape[3]);
    }
}

Operation& add_part(Plugin& plugin, const char* name, const char* help) {
    return plugin.operation(name, help)
        .flags(CLW_OP_PRIVATE)
        .input("x")
        .choice("fn", function_names, "What to compute")
        .required<Dtype>("dtype", "What each value becomes before it is combined")
        .required<int64_t>("rows", "In a run", positive_length)
        .required<int64_t>("divisor", "Values behind each mean", positive_length);
}

} // namespace

Function function_of(const Stage& stage) {
    return static_cast<Function>(std::ranges::find(function_names, stage.text("fn")) -
                                 function_names.begin());
}

void expand_into_parts(const Stage& stage, const Combiner& combiner, const Layout& layout,
                       Subgraph& graph) {
    if (const auto result = Parts(stage, combiner, layout, graph).add()) {
        graph.output(graph.add("reshape", {*result}, options({{"shape", stage.output().shape}})));
    }
}

void add_partial_reductions(Plugin& plugin) {
    add_part(plugin, "reduce_leaves", "Combines each run of rows into one, in order.")
        .infer(infer_runs)
        .split(split_runs)
        .anchor()
        .prepare([](const Stage& stage, Builder& builder) {
            Pass pass = runs_pass(stage);
            pass.in_order = true;
            return in_turn({plan_pass(builder, part_combiner(stage), pass)});
        })
        .fold([](const Stage& stage, const Device&) {
            Fold form = part_combiner(stage).fold();
            if (part_layout(stage).outer > 1) {
                form.declarations += '\n' + stride_comment(runs_pass(stage).segments());
            }
            form.count = part_layout(stage).count;
            form.leaf = stage.integer("rows");
            form.inner = part_layout(stage).inner;
            return form;
        });

    add_part(plugin, "reduce_finish", "Combines the totals of reduce_leaves in one launch.")
        .infer(infer_final)
        .split(split_final)
        .anchor()
        .prepare([](const Stage& stage, Builder& builder) {
            return in_turn({plan_pass(builder, part_combiner(stage), final_pass(stage))});
        });

    add_part(plugin, "reduce_segments",
             "Gives each run of rows a total, whose words are a fourth axis.")
        .infer([](const Stage& stage) {
            ArrayType totals = infer_runs(stage);
            insert_axis(totals, 3, part_combiner(stage).total_bytes() / size_of(totals.dtype));
            return totals;
        })
        .split(split_runs)
        .anchor([](const Stage&, const Device&) { return Anchor{.outputs = 0}; })
        .prepare([](const Stage& stage, Builder& builder) {
            Pass pass = runs_pass(stage);
            pass.target = builder.output();
            return in_turn({plan_pass(builder, part_combiner(stage), pass)});
        });

    add_part(plugin, "reduce_totals", "Combines the totals of reduce_segments in one launch.")
        .required<Dtype>("input", "Of reduce_segments")
        .infer(infer_final)
        .split(split_final)
        .anchor([](const Stage&, const Device&) { return Anchor{.inputs = 0}; })
        .prepare([](const Stage& stage, Builder& builder) {
            Pass pass = final_pass(stage);
            pass.source = builder.input();
            return in_turn({plan_pass(builder, part_combiner(stage), pass)});
        });
}

} // namespace clweave::arrays
