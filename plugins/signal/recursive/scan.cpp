#include "recursive/scan.hpp"

#include "kernels.hpp"

#include <bit>

namespace clweave::filters {
namespace {

Dtype wide_dtype(Dtype dtype) { return is_complex(dtype) ? Dtype::complex128 : Dtype::float64; }

/// The part of the recurrence's kernel that depends on the kind of device.
struct RunKernel {
    std::string text;
    std::string lanes;
    int64_t items;
    int64_t jobs;
};

RunKernel cpu_run_kernel(Dtype sample, const Device& device) {
    const int64_t lanes = std::clamp<int64_t>(device.vector_bytes / 8, 4, 16);
    const int64_t jobs = lanes / (is_complex(sample) ? 2 : 1);
    const std::string wide = cat("double", lanes);
    return {
        render(kernels::recurrence_cpu, {{"jobs", jobs},
                                         {"lanes", wide},
                                         {"samples", cat(opencl_type(real_of(sample)), lanes)}}),
        wide, 1, jobs};
}

/// A short cascade is bound by memory, and has the registers to fetch longer lines.
RunKernel gpu_run_kernel(const Cascade& cascade, Dtype sample, bool has_rows,
                         const Device& device) {
    const bool is_short = cascade.states() <= 8;
    const int64_t line_bytes = is_short ? 256 : 128;
    const int64_t fitting = device.local_bytes / (line_bytes + 32);
    const auto items = static_cast<int64_t>(std::bit_floor<uint64_t>(
        std::max<int64_t>(std::min({int64_t{64}, device.max_group_size, fitting}), 1)));
    return {
        render(kernels::recurrence_gpu, {{"items", items},
                                         {"has_rows", has_rows},
                                         {"tile", std::min(line_bytes / size_of(sample), items)},
                                         {"unroll", is_short ? 8 : 2}}),
        opencl_type(wide_dtype(sample)), items, items};
}

} // namespace

int64_t root_level(int64_t level, int64_t nodes) {
    return nodes <= 1 ? level : root_level(level + 1, ceil_div(nodes, node_children));
}

Cascade cascade_option(const Stage& stage) {
    return {stage.integer("sections"), stage.integer("order")};
}

ArrayType states_type(const Stage& stage, int64_t nodes) {
    Shape shape = stage.input().shape;
    shape[filtered_axis(stage)] = nodes * cascade_option(stage).states();
    return {wide_dtype(stage.input().dtype), shape};
}

std::vector<ArrayType> stream_state(const Stage& stage) {
    const ArrayType states = states_type(stage, 1);
    return {states, states, states, {Dtype::int64, {1}}};
}

Scan::Scan(const Stage& stage, Builder& builder)
    : stage_(stage), builder_(builder), cascade_(cascade_option(stage)),
      lines_(stage.input().shape, filtered_axis(stage)), filter_(builder.input(1)),
      carry_items_(std::min<int64_t>(builder.device().kind == CLW_DEVICE_CPU ? 1 : 32,
                                     builder.device().max_group_size)) {}

int64_t Scan::columns() const { return lines_.inner * (is_complex(stage_.input().dtype) ? 2 : 1); }

Buffer Scan::state_buffer(int64_t nodes) {
    return builder_.scratch(Dtype::float64, lines_.outer * nodes * cascade_.states() * columns());
}

Scan::RunGrid Scan::grid_of(int64_t length) {
    return {length, ceil_div(lines_.length, length),
            builder_.table({Dtype::int64, std::vector<int64_t>{0}})};
}

/// Sections leave a float32 result digits to spare; a longer polynomial does not.
bool Scan::is_compensated() const { return cascade_.order > 2 || is_double(stage_.dtype("dtype")); }

std::string Scan::carry_text() const {
    const bool is_gpu = builder_.device().kind != CLW_DEVICE_CPU;
    return render(kernels::carry, {{"sections", cascade_.sections},
                                   {"order", cascade_.order},
                                   {"has_one_column", columns() == 1},
                                   {"compensated", is_compensated()},
                                   {"unrolled", is_gpu && cascade_.states() <= 12}});
}

void Scan::build_recurrence(bool has_output) {
    const Dtype input = stage_.input().dtype;
    const Dtype output = stage_.dtype("dtype");
    const Dtype sample = promote(floating(input), output);
    const Dtype wide = wide_dtype(sample);
    const Device& device = builder_.device();
    const RunKernel own = device.kind == CLW_DEVICE_CPU
                              ? cpu_run_kernel(sample, device)
                              : gpu_run_kernel(cascade_, sample, lines_.outer > 1, device);
    const std::string head =
        render(kernels::recurrence, {{"sections", cascade_.sections},
                                     {"order", cascade_.order},
                                     {"unrolled", cascade_.can_be_carried()},
                                     {"has_output", has_output},
                                     {"is_last_axis", lines_.inner == 1},
                                     {"wide", wide},
                                     {"lanes", own.lanes},
                                     {"sample", sample},
                                     {"loaded", converted("load0(index)", input, sample)},
                                     {"widened", converted("sample", sample, wide)},
                                     {"narrowed", converted("wide", wide, sample)},
                                     {"stored", converted("sample", sample, output)}});
    const Shape flat{stage_.input().count()};
    KernelSource source{"recurrence", head + own.text, {own.items}, {load_hook(0, flat)}};
    if (has_output) {
        source.hooks.push_back(store_hook(0, flat));
    }
    recurrence_ = builder_.kernel(source);
    jobs_in_group_ = own.jobs;
}

void Scan::add_pass(const RunGrid& grid, bool stores, RunStates starts, RunStates ends) {
    // A buffer that the kernel ignores must still be one.
    const auto buffer = [&](RunStates s) {
        return s.which == RunStates::none ? filter_ : s.buffer;
    };
    launches_.push_back({recurrence_,
                         ceil_div(lines_.rows() * grid.count, jobs_in_group_),
                         {lines_.outer, lines_.length, lines_.inner, grid.length, grid.count,
                          grid.position, filter_, int32_t{stores}, int32_t{starts.which},
                          buffer(starts), int32_t{ends.which}, buffer(ends)}});
}

void Scan::add_walk(int64_t level, int64_t nodes, Buffer totals, bool descends,
                    std::optional<Buffer> starts, Buffer results) {
    if (level >= tree_levels) {
        throw invalid("cannot filter more than ", node_length(tree_levels), " samples in a row");
    }
    if (!walk_) {
        const bool is_light = builder_.device().kind != CLW_DEVICE_CPU && !is_compensated();
        const int64_t ahead = is_light && cascade_.states() <= 4 ? node_children : 1;
        const auto text =
            render(kernels::carry_tree, {{"children", node_children}, {"ahead", ahead}});
        walk_ = builder_.kernel({"carry_tree", carry_text() + text, {carry_items_}});
    }
    const int64_t parents = lines_.outer * ceil_div(nodes, node_children) * columns();
    launches_.push_back(
        {*walk_,
         ceil_div(parents, carry_items_),
         {lines_.outer, nodes, columns(), filter_, cascade_.matrix_at(level), totals,
          int32_t{descends}, int32_t{starts.has_value()}, starts.value_or(filter_), results}});
}

/// Gives the first states of the nodes of `level`, from those of the higher level `top`.
void Scan::descend(int64_t level, int64_t top, int64_t nodes, Buffer totals,
                   std::optional<Buffer> starts, Buffer result) {
    if (level + 1 < top) {
        const int64_t parents = ceil_div(nodes, node_children);
        const Buffer parent_totals = state_buffer(parents);
        const Buffer parent_starts = state_buffer(parents);
        add_walk(level, nodes, totals, false, std::nullopt, parent_totals);
        descend(level + 1, top, parents, parent_totals, starts, parent_starts);
        starts = parent_starts;
    }
    add_walk(level, nodes, totals, true, starts, result);
}

void Scan::filter_in_order(std::optional<Buffer> starts, std::optional<Buffer> ends) {
    build_recurrence(true);
    add_pass(grid_of(lines_.length), true, RunStates::of_all(starts), RunStates::of_all(ends));
}

void Scan::filter_in_runs(int64_t top, std::optional<Buffer> starts) {
    build_recurrence(true);
    const RunGrid grid = grid_of(run_length);
    if (top > 0) {
        builder_.note("filters ", grid.count, " runs of each row side by side");
        const Buffer totals = state_buffer(grid.count);
        const Buffer run_starts = state_buffer(grid.count);
        add_pass(grid, false, {}, {RunStates::all, totals});
        descend(0, top, grid.count, totals, starts, run_starts);
        starts = run_starts;
    }
    add_pass(grid, true, RunStates::of_all(starts), {});
}

void Scan::filter_block() {
    build_recurrence(true);
    const auto types = stream_state(stage_);
    const auto state = [&](size_t number) { return builder_.state(stage_, types[number], number); };
    const State current = state(0);
    const State partial = state(1);
    const State entry = state(2);
    const State position = state(3);
    // Only the device knows the position, so there are runs enough for any.
    const RunGrid grid{run_length, ceil_div(lines_.length, run_length) + 1, position.before};
    const Buffer totals = state_buffer(grid.count);
    const Buffer starts = state_buffer(grid.count);
    const auto text = carry_text() + render(kernels::carry_stream, {{"run_length", run_length}});
    add_pass(grid, false, {RunStates::edge, partial.before}, {RunStates::all, totals});
    launches_.push_back({builder_.kernel({"carry_stream", text, {carry_items_}}),
                         ceil_div(lines_.outer * columns(), carry_items_),
                         {lines_.outer, lines_.length, columns(), grid.count, filter_,
                          cascade_.matrix_at(0), totals, starts, position.before, current.before,
                          entry.before, position.after, partial.after, entry.after}});
    add_pass(grid, true, {RunStates::all, starts}, {RunStates::edge, current.after});
}

void Scan::find_totals(int64_t top, Buffer result) {
    build_recurrence(false);
    const RunGrid grid = grid_of(run_length);
    int64_t nodes = grid.count;
    Buffer totals = top == 0 ? result : state_buffer(nodes);
    add_pass(grid, false, {}, {RunStates::all, totals});
    for (int64_t level = 0; level < top; ++level) {
        const int64_t parents = ceil_div(nodes, node_children);
        const Buffer above = level + 1 == top ? result : state_buffer(parents);
        add_walk(level, nodes, totals, false, std::nullopt, above);
        nodes = parents;
        totals = above;
    }
}

void Scan::find_starts(int64_t level, int64_t nodes, Buffer totals, std::optional<Buffer> start,
                       Buffer result) {
    descend(level, root_level(level, nodes), nodes, totals, start, result);
}

Enqueue Scan::enqueue() const {
    return [launches = launches_](Queue& queue) {
        for (const Launch& launch : launches) {
            queue.launch(launch.kernel, {launch.groups}, launch.arguments);
        }
    };
}

} // namespace clweave::filters
