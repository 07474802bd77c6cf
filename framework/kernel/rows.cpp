// Writes the kernel that runs a chain of rows on chip.
#include "core/template.hpp"
#include "kernel/stage_code.hpp"
#include "kernel/stepping.hpp"
#include "kernels.hpp"

#include <set>

namespace clweave {
namespace {

// Consecutive rows that a fold or an overlap combines.
struct Series {
    int64_t count = 1;
    std::optional<int64_t> leaf; ///< the rows of a unit, if the result depends on that
    int64_t lead = 0;            ///< how many earlier rows overlap a row
};

// Only the inputs and outputs of row stages are private arrays. Points between them are evaluated
// inside the loop of whatever needs them.
class ChainWriter {
  public:
    ChainWriter(const FusedGroup& group, int32_t lanes, bool unrolled)
        : group_(group), frame_(group.outputs.at(0)), lanes_(lanes), unrolled_(unrolled),
          rows(group[group[frame_].inputs[0]].type.count() /
               group[group[frame_].inputs[0]].type.shape.back()) {
        for (int k = frame_; k < group.size(); ++k) {
            if (group[k].fold) {
                fold(k);
            } else if (group[k].frame == k && group[k].point && group[k].point->overlap_hop > 0) {
                overlap(k);
            } else if (group[k].frame == frame_) {
                if (group[k].row) {
                    row(k);
                }
                finish(k);
            }
        }
    }

  private:
    [[nodiscard]] int64_t length(int k) const { return group_[k].type.count() / rows; }
    [[nodiscard]] int64_t slots(int k, int32_t run) const {
        return row_slots(length(k), lanes_, run);
    }
    [[nodiscard]] std::string type(int k) const { return opencl_type(group_[k].type.dtype); }

    [[nodiscard]] std::string declare(const std::string& name, int k, int32_t run) const {
        return cat(type(k), ' ', name, '[', slots(k, run), "]",
                   unrolled_ ? "" : " __attribute__((aligned(64)))", ";\n");
    }

    // Whether a lane's neighbouring elements go to or from memory as one vector.
    [[nodiscard]] bool moves_whole_runs(int k, int32_t run) const {
        return unrolled_ && (run == 2 || run == 4) && length(k) % run == 0;
    }

    [[nodiscard]] std::string barrier() const {
        return lanes_ > 1 ? "barrier(CLK_LOCAL_MEM_FENCE);\n" : "";
    }

    // Runs `body` for each slot j that holds an element k of the array, `step` slots at a time.
    [[nodiscard]] std::string loop(int array, int32_t run, const std::string& body,
                                   int32_t step = 1) const {
        const int64_t n = length(array);
        const int64_t count = lanes_ == 1 ? n : slots(array, run);
        const auto element = lanes_ == 1 || n == 1 ? "j"
                                                   : cat("(j / ", run, " * ", lanes_, " + lane) * ",
                                                         run, " + j % ", run);
        return cat(unrolled_ ? "#pragma unroll\n" : "", "for (int j = 0; j < ", count,
                   "; j += ", step, ") {\nconst int k = ", element, ";\n",
                   count * lanes_ == n ? "" : cat("if (k < ", n, ") "), "{\n", body, "}\n}\n");
    }

    // The outputs of row stages that an array is computed from.
    void find_sources(int k, std::set<int>& seen, std::set<int>& sources) const {
        if (group_[k].frame != frame_ || !seen.insert(k).second) {
            return;
        }
        if (group_[k].row) {
            sources.insert(k);
            return;
        }
        for (const int input : group_[k].inputs) {
            find_sources(input, seen, sources);
        }
    }

    [[nodiscard]] std::set<int> sources(int k) const {
        std::set<int> seen;
        std::set<int> found;
        find_sources(k, seen, found);
        return found;
    }

    [[nodiscard]] int32_t natural_run(int k) const {
        for (const int source : sources(k)) {
            if (length(source) > 1) {
                return group_[source].row->output_run;
            }
        }
        return 1;
    }

    // A row stage's output in the layout `run`, after an exchange through local memory if need be.
    std::string held(int k, int32_t run) {
        const int32_t own_run = group_[k].row->output_run;
        if (length(k) == 1 || lanes_ == 1 || run == own_run) {
            return cat("out", k, length(k) == 1 ? "[0]" : "[j]");
        }
        const auto name = cat("out", k, "_by", run);
        if (exchanged_.insert(name).second) {
            const auto shared = cat("((local ", type(k), "*)scratch)[k]");
            chain += cat(declare(name, k, run), barrier(),
                         loop(k, own_run, cat(shared, " = out", k, "[j];\n")), barrier(),
                         loop(k, run, cat(name, "[j] = ", shared, ";\n")));
            use_scratch(length(k) * size_of(group_[k].type.dtype));
        }
        return name + "[j]";
    }

    ElementWriter writer(int k, int32_t run) {
        ElementWriter made(group_, Position::at({rows, length(k)}, {"row", "k"}),
                           [this](int array) { return group_[array].frame == frame_; });
        for (const int source : sources(k)) {
            made.bind(source, held(source, run));
        }
        return made;
    }

    void use_scratch(int64_t bytes) { scratch_bytes = std::max(scratch_bytes, bytes); }

    void row(int k) {
        const Row& stage = *group_[k].row;
        const int input = group_[k].inputs[0];
        const int32_t run = stage.input_run;
        const auto in = cat("in", k);
        std::string fill;
        if (group_[input].frame != frame_ && moves_whole_runs(input, run)) {
            loaders +=
                wide_load_function(group_, input, cat("load_", in), {rows, length(input)}, run);
            fill = loop(input, run, cat("load_", in, "(CLW_ARGS, row, k, ", in, " + j);\n"), run);
        } else {
            ElementWriter element = writer(input, run);
            const auto value = element.value(input);
            fill = loop(input, run, cat(element.statements, in, "[j] = ", value, ";\n"));
        }
        const bool reuses_scratch = stage.local_bytes > 0 && (scratch_bytes > 0 || combines());
        chain +=
            cat("// ", group_[k].label, '\n', declare(in, input, run),
                declare(cat("out", k), k, stage.output_run), fill, reuses_scratch ? barrier() : "",
                "clw_row", k, "(CLW_ARGS, lane, scratch, ", in, ", out", k, ");\n");
        use_scratch(stage.local_bytes);
    }

    // Stores an array and feeds its scatters.
    void finish(int k) {
        bool needed = group_[k].stored;
        for (int other = k; other < group_.size(); ++other) {
            needed = needed || scatters(group_, other, k);
        }
        if (!needed) {
            return;
        }
        const int32_t run = natural_run(k);
        ElementWriter element = writer(k, run);
        std::string whole_run;
        if (group_[k].stored && moves_whole_runs(k, run)) {
            const auto value = element.value(k);
            const auto first = cat("row * ", length(k), " + k - ", run - 1);
            whole_run = wide_declaration(group_, k, run);
            element.statements +=
                cat('w', k, "[j % ", run, "] = ", value, ";\nif ((j + 1) % ", run, " == 0) {\n",
                    vector_copy(group_, k, first, run, true), "}\n");
        } else if (group_[k].stored) {
            const auto value = element.value(k);
            element.statements += cat("clw_m", k, "[row * ", length(k), " + k] = ", value, ";\n");
        }
        element.scatter(k);
        chain += cat(length(k) == 1 ? "if (live && lane == 0) {\n" : "if (live) {\n", whole_run,
                     loop(k, run, element.statements), "}\n");
    }

    void fold(int k) {
        const int input = group_[k].inputs[0];
        const int32_t run = natural_run(input);
        ElementWriter element = writer(input, run);
        const auto value = element.value(input);
        const auto total = cat("total", k, "[j]");
        const auto first = cat("clw_first", k, "(CLW_ARGS, ", value, ')');
        const auto next = cat("clw_next", k, "(CLW_ARGS, ", total, ", ", value, ')');
        series = {group_[k].fold->count, group_[k].fold->leaf};
        before += cat(type(k), " total", k, '[', slots(input, run), "];\n");
        const auto set_totals = [&](const std::string& to) {
            return loop(input, run, cat(element.statements, total, " = ", to, ";\n"));
        };
        chain += cat("if (step == 0) {\n", set_totals(first), "} else if (live) {\n",
                     set_totals(next), "}\n");
        const Position at =
            Position::at({group_[k].type.count() / length(input), length(input)}, {"unit", "k"});
        after += cat(length(input) == 1 ? "if (wanted && lane == 0) {\n" : "if (wanted) {\n",
                     loop(input, run,
                          cat("clw_put", k, "(CLW_ARGS, ",
                              at.reshaped(group_[k].type.shape).arguments(), ", ", total, ");\n")),
                     "}\n");
    }

    // Adds the row to what earlier rows left. The first hop is then final, and the rest moves up.
    void overlap(int k) {
        const int input = group_[k].inputs[0];
        const Shape& shape = group_[input].type.shape;
        const int64_t n = length(input);
        const int64_t hop = group_[k].point->overlap_hop;
        const int32_t run = natural_run(input);
        series = {shape[shape.size() - 2], std::nullopt, ceil_div(n, hop) - 1};

        const bool stays_in_lane = lanes_ == 1 || hop % (int64_t{lanes_} * run) == 0;
        const auto carry = [&](int64_t back) {
            return stays_in_lane ? cat("carry[j - ", back / lanes_, ']')
                                 : cat("((local ", type(k), "*)carried)[k - ", back, ']');
        };
        const auto is_carried = cat("k < ", n - hop);
        const auto shared = stays_in_lane ? "" : barrier();
        carried_bytes = stays_in_lane ? 0 : (n - hop) * size_of(group_[k].type.dtype);
        before += cat(stays_in_lane ? declare("carry", input, run) : "",
                      loop(input, run, cat("if (", is_carried, ") ", carry(0), " = 0;\n")));

        ElementWriter element = writer(input, run);
        const auto value = element.value(input);
        const auto start =
            cat("sum[j] = ", is_carried, " ? ", carry(0), " : (", type(k), ")(0);\n");
        const auto add = cat(element.statements, "sum[j] += ", value, ";\n");
        auto at = Position::at({rows / series->count}, {"series"})
                      .reshaped({shape.begin(), shape.end() - 2})
                      .coordinates;
        at.insert(at.end(), {"place", "k"});
        const auto within = n % hop == 0 ? "" : cat(" && (k < ", n % hop, " || place < last)");
        const auto put = cat("if (k < ", hop, within, ") clw_scatter", k, "(CLW_ARGS, 0, ",
                             join(at), ", sum[j]);\n");
        chain +=
            cat("// ", group_[k].label, '\n', declare("sum", input, run), shared,
                loop(input, run, start), "if (has_row) {\n", loop(input, run, add), "}\n", shared,
                loop(input, run, cat("if (k >= ", hop, ") ", carry(hop), " = sum[j];\n")),
                "const clw_index last = (clw_index)count - 1 + ", series->lead,
                ";\nif (wanted && step >= 0 && place <= last) {\n", loop(input, run, put), "}\n");
    }

    [[nodiscard]] bool combines() const {
        return std::ranges::any_of(group_.arrays, [](const FusedArray& a) {
            return a.fold || (a.role == FusedArray::pushed && a.point->overlap_hop > 0);
        });
    }

    const FusedGroup& group_;
    int frame_;
    int32_t lanes_;
    bool unrolled_;
    std::set<std::string> exchanged_;

  public:
    int64_t rows;
    std::optional<Series> series;
    int64_t scratch_bytes = 0;
    int64_t carried_bytes = 0; ///< of local memory that lasts from row to row
    std::string loaders;
    std::string before;
    std::string chain;
    std::string after;
};

// Each leaf computes the rows that lead up to it again, so leaves are as long as they can be while
// they fill the device.
int64_t overlap_leaf(const Series& series, int64_t rows, int32_t lanes, const Device& device) {
    const int64_t items = device.compute_units * (device.kind == CLW_DEVICE_CPU ? 8 : 768);
    const int64_t leaves = std::max<int64_t>(items / lanes / (rows / series.count), 1);
    return std::min<int64_t>(ceil_div(series.count + series.lead, leaves), 256);
}

// A work-group that combines rows loops, and small ones drift apart so that some load while others
// compute. A few more rows are taken where that leaves much less of the last warp idle.
int64_t rows_in_group(int32_t lanes, int64_t row_bytes, bool combines, const Device& device) {
    const int64_t wanted = std::min(combines ? device.simd_width : 128, device.max_group_size);
    const int64_t largest = std::min<int64_t>(combines ? 128 : 256, device.max_group_size);
    const int64_t room =
        (std::min<int64_t>(device.local_bytes, 48 << 10) - 16) / std::max<int64_t>(row_bytes, 1);
    const auto percent_busy = [&](int64_t rows) {
        return 100 * rows * lanes / (ceil_div(rows * lanes, device.simd_width) * device.simd_width);
    };
    int64_t best = std::max<int64_t>(std::min(wanted / lanes, room), 1);
    for (int64_t rows = best + 1; rows <= std::min(largest / lanes, room); ++rows) {
        best = percent_busy(rows) > percent_busy(best) + 10 ? rows : best;
    }
    return best;
}

} // namespace

GeneratedKernel rows_kernel(const FusedGroup& group, int32_t lanes, const Device& device) {
    const bool cpu = device.kind == CLW_DEVICE_CPU;
    const ChainWriter writer(group, lanes, !cpu);
    const bool combines = writer.series.has_value();
    const Series series = writer.series.value_or(Series{1, 1});
    const int64_t leaf = series.leaf.value_or(overlap_leaf(series, writer.rows, lanes, device));
    const int64_t scratch_quads = ceil_div(writer.scratch_bytes, 16);
    const int64_t quads = scratch_quads + ceil_div(writer.carried_bytes, 128) * 8;
    const int64_t rows = cpu ? 1 : rows_in_group(lanes, 16 * quads, combines, device);
    const int64_t turns = cpu && !combines ? 8 : 1;
    const int64_t units = writer.rows / series.count * ceil_div(series.count + series.lead, leaf);
    const auto [begin, end] = step_loop(group, "!wanted", !cpu);
    const auto source = fill_template(kernels::rows, {{"rows", rows},
                                                      {"lanes", lanes},
                                                      {"turns", turns},
                                                      {"scratch_quads", scratch_quads},
                                                      {"row_quads", quads},
                                                      {"ptx", device.nvidia_capability != 0},
                                                      {"combines", combines},
                                                      {"lead", series.lead},
                                                      {"loaders", writer.loaders},
                                                      {"begin_steps", begin},
                                                      {"end_steps", end},
                                                      {"before", writer.before},
                                                      {"chain", writer.chain},
                                                      {"after", writer.after}});
    return {{"rows", source, {lanes, rows}, {}},
            ceil_div(units, rows * turns),
            {units, leaf, series.count},
            cat("rows chained on chip, ", lanes, lanes == 1 ? " work-item" : " work-items",
                " to a row")};
}

} // namespace clweave
