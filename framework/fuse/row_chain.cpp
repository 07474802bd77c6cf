#include "fuse/row_chain.hpp"

#include "core/system.hpp"

#include <bit>

namespace clweave {
namespace {

// A GPU's compute unit has 64 Ki registers, and a work-item at most 255. Past these shares, which
// leave room for addresses, a chain spills and is slower than its stages apart.
constexpr int64_t unit_registers = 56 << 10;
constexpr int64_t lane_registers = 208;
// On a CPU the rows live on a thread's stack, and should stay within the second-level cache.
constexpr int64_t cpu_row_bytes = 1 << 20;

int64_t row_count(const FormedGraph& graph, NodeId stage) {
    const ArrayType input = graph.type(graph.node(stage).inputs[0]);
    return input.count() / input.shape.back();
}

int64_t row_bytes(const FormedGraph& graph, NodeId stage, ArrayId array) {
    return graph.type(array).bytes() / row_count(graph, stage);
}

int32_t preferred_lanes(const FormedGraph& graph, const std::vector<NodeId>& stages) {
    if (graph.device.kind == CLW_DEVICE_CPU) {
        return 1;
    }
    int32_t lanes = 0;
    int64_t longest = 1;
    for (const NodeId stage : stages) {
        const auto row = graph.row(stage, 0, 1);
        lanes = std::max(lanes, row ? row->lanes : 0);
        longest = std::max(longest, graph.type(graph.node(stage).inputs[0]).shape.back());
    }
    const auto fitting =
        static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(ceil_div(longest, 16))));
    return lanes != 0 ? lanes
                      : static_cast<int32_t>(std::min(fitting, graph.device.max_group_size));
}

bool gives_one_value(const FormedGraph& graph, NodeId stage) {
    return graph.type(graph.node(stage).outputs[0]).count() == row_count(graph, stage);
}

// A reduction takes any layout. With that of the stage after it, the two share their loads.
int32_t first_run(int32_t lanes, const FormedGraph& graph, const std::vector<NodeId>& stages) {
    for (const NodeId stage : stages) {
        const auto row = graph.row(stage, lanes, 1);
        if (!row || !gives_one_value(graph, stage)) {
            return row ? row->input_run : 1;
        }
    }
    return 1;
}

RowChain chain_on(int32_t lanes, const FormedGraph& graph, const std::vector<NodeId>& stages,
                  const Kept& kept) {
    RowChain chain{lanes};
    int32_t run = first_run(lanes, graph, stages);
    for (const NodeId stage : stages) {
        const auto row = graph.row(stage, chain.lanes, run);
        if (!row) {
            chain.refusal = cat(graph.node(stage).origin->title(),
                                " does not work along rows that fit on chip");
            return chain;
        }
        chain.rows[stage] = row;
        run = gives_one_value(graph, stage) ? run : row->output_run;
    }
    chain.refusal = check_resources(graph, chain, kept);
    return chain;
}

} // namespace

std::string check_resources(const FormedGraph& graph, const RowChain& chain, const Kept& kept) {
    const Device& device = graph.device;
    int64_t registers = 0;
    int64_t local = 0;
    const int64_t held_bytes = kept.held_bytes + kept.carried_bytes;
    int64_t arrays = held_bytes;
    int32_t run = 0;
    for (const auto& [stage, row] : chain.rows) {
        const int64_t in = row_bytes(graph, stage, graph.node(stage).inputs[0]);
        const int64_t out = row_bytes(graph, stage, graph.node(stage).outputs[0]);
        registers =
            std::max<int64_t>({registers, row->registers, std::max(in, out) / 4 / chain.lanes});
        local = std::max({local, row->local_bytes, run != 0 && run != row->input_run ? in : 0});
        arrays += in + out;
        run = row->output_run;
    }
    registers += held_bytes / 4 / chain.lanes;
    local += ceil_div(kept.carried_bytes, 128) * 128;
    if (device.kind == CLW_DEVICE_CPU) {
        return arrays > cpu_row_bytes
                   ? cat("chained on chip, a row would take ", byte_text(arrays), " of cache")
                   : "";
    }
    if (local + 32 > device.local_bytes) {
        return cat("chained on chip, a row would take ", byte_text(local), " of local memory");
    }
    if (registers > lane_registers || registers * chain.lanes > unit_registers ||
        chain.lanes > device.max_group_size) {
        return cat("chained on chip, a row would take ", chain.lanes, " work-items of ", registers,
                   " registers");
    }
    return "";
}

bool reduces_a_signal(const FormedGraph& graph, NodeId stage) {
    constexpr int64_t longest_frame = 4096;
    constexpr int64_t most_channels = 8;
    const Node& node = graph.node(stage);
    // How many rows a chunk or a stream's block has must not change how they round.
    if (node.whole || node.streamed || !graph.forms[stage].has_row || !graph.row(stage, 0, 1)) {
        return false;
    }
    const int64_t length = graph.type(node.inputs[0]).shape.back();
    return length > longest_frame && !std::has_single_bit(static_cast<uint64_t>(length)) &&
           row_count(graph, stage) <= most_channels && gives_one_value(graph, stage);
}

// A loop's steps follow one another, so with too few rows to fill a GPU its speed is that of one
// row. Up to four times the usual lanes then share each row, although that takes more exchanges.
RowChain negotiate_rows(const FormedGraph& graph, const std::vector<NodeId>& stages,
                        const Kept& kept, bool in_loop) {
    constexpr int64_t busy_lanes = 256; // Enough to hide a compute unit's latencies.
    const int32_t usual = preferred_lanes(graph, stages);
    const bool may_spread = in_loop && graph.device.kind == CLW_DEVICE_GPU;
    for (int32_t lanes = may_spread ? 4 * usual : usual; lanes > usual; lanes /= 2) {
        if (lanes > busy_lanes ||
            row_count(graph, stages[0]) > graph.device.compute_units * busy_lanes / lanes) {
            continue;
        }
        if (RowChain chain = chain_on(lanes, graph, stages, kept); chain.refusal.empty()) {
            return chain;
        }
    }
    return chain_on(usual, graph, stages, kept);
}

} // namespace clweave
