#include "scan_plan.hpp"

#include "kernels.hpp"

namespace clweave::arrays {
namespace {

/// What a work-group takes; see scan_lanes.cl, scan_gpu.cl and scan_cpu.cl.
struct ScanTile {
    int64_t segment = 0; ///< rows
    int64_t columns = 1;
    int64_t lanes = 1;
    int64_t run = 1;
    int64_t batch = 1;
    bool in_warps = false; ///< whether a column's lanes are neighbours in NVIDIA's warps
    bool one_step = false; ///< whether no segment is ever longer than lanes * run
    bool one_pass = false; ///< whether segments get the earlier ones' totals by scan_tree.cl
};

/// In two passes each segment adds up the totals of all before it, so there are far fewer of them
/// than rows in one.
int64_t two_pass_segment(const Layout& layout) {
    const auto root = static_cast<int64_t>(std::sqrt(static_cast<double>(layout.count)));
    return std::min(std::max(layout.segment_for(1024), round_up_to_power(2 * root)), layout.count);
}

ScanTile cpu_scan_tile(const Layout& layout, const Device& device) {
    ScanTile tile{.segment = two_pass_segment(layout),
                  .columns = std::min<int64_t>(layout.inner, 64)};
    const int64_t batch = layout.outer > 1 ? 4096 / (tile.segment * tile.columns) : 1;
    tile.batch = round_down_to_power(std::min({batch, int64_t{64}, device.max_group_size}));
    return tile;
}

ScanTile gpu_scan_tile(const Stage& stage, const Scan& scan, const Device& device) {
    constexpr int64_t row_bytes = 128;
    constexpr int64_t least_lanes = 8;
    const Layout& layout = scan.whole;
    const int64_t bytes = std::max(size_of(scan.total), size_of(stage.input().dtype));
    // Rows that share a work-group are faster in shorter runs, if each still has whole warps.
    const bool is_middling = layout.outer > 1 && layout.inner == 1 && layout.count * bytes > 2048 &&
                             layout.count * bytes <= 16384;
    const int64_t longest_run = (is_middling ? 64 : 128) / bytes;
    const bool is_padded = layout.inner > 1 && (scan.loads_down || scan.stores_down);
    const int64_t group = round_down_to_power(
        std::min({int64_t{256}, device.max_group_size,
                  device.local_bytes / ((longest_run + 3) * bytes * (is_padded ? 3 : 2) / 2)}));
    const int64_t abreast =
        std::min({layout.inner, row_bytes / bytes, ceil_div(group, least_lanes)});
    ScanTile tile{.lanes = round_down_to_power(group / abreast), .run = longest_run};
    // OpenCL promises no order of work-groups, nor that one goes on while another waits.
    const bool may_wait = device.nvidia_capability != 0 && tile.lanes > 1;
    const int64_t rows = may_wait ? layout.count : two_pass_segment(layout);
    // One signal's tile is not fitted to its length, so that a few builds serve every length.
    if (layout.outer * layout.inner > 1) {
        tile.lanes = std::min(tile.lanes, round_up_to_power(ceil_div(rows, longest_run)));
        const int64_t even = ceil_div(rows, ceil_div(rows, tile.lanes * longest_run) * tile.lanes);
        tile.run = layout.outer > 1 ? even : std::min(round_up_to_power(even), longest_run);
    }
    tile.columns = std::min(layout.inner, group / tile.lanes);
    tile.batch = group / (tile.lanes * tile.columns);
    tile.in_warps = device.nvidia_capability != 0 && layout.inner == 1 && group >= 32;
    tile.segment = may_wait ? std::min(tile.lanes * tile.run, rows) : rows;
    tile.one_step = may_wait || (layout.outer > 1 && rows <= tile.lanes * tile.run);
    tile.one_pass = may_wait && tile.segment < layout.count;
    return tile;
}

ScanTile scan_tile(const Stage& stage, const Scan& scan, const Device& device) {
    ScanTile tile = device.kind == CLW_DEVICE_CPU ? cpu_scan_tile(scan.whole, device)
                                                  : gpu_scan_tile(stage, scan, device);
    // Columns share nothing, so a chunk may have fewer side by side.
    tile.columns = std::min(tile.columns, scan.layout.inner);
    return tile;
}

int64_t node_words(const Scan& scan) {
    constexpr int64_t sector_words = 4;
    return ceil_div(scan.layout.inner * size_of(scan.total) / 4, sector_words) * sector_words;
}

std::string gpu_scan_text(const Scan& scan, const ScanTile& tile, std::vector<Hole> holes) {
    holes.insert(holes.end(), {{"run", tile.run},
                               {"one_pass", tile.one_pass},
                               {"one_step", tile.one_step},
                               {"loads_down", scan.loads_down && tile.columns > 1},
                               {"stores_down", scan.stores_down && tile.columns > 1}});
    return cat(
        render(kernels::scan_lanes,
               {{"batch", tile.batch}, {"lanes", tile.lanes}, {"whole_warps", tile.in_warps}}),
        tile.one_pass ? render(kernels::scan_tree, {{"node_words", node_words(scan)}}) : "",
        render(kernels::scan_gpu, holes));
}

/// Clears the nodes of scan_tree.cl, which are its last argument.
Launch clear_tree(Builder& builder, const Scan& scan, const Pass& pass, int64_t lanes) {
    const int64_t nodes = pass.segments() + pass.segments() / (lanes - 1);
    const int64_t words = pass.layout.outer * nodes * node_words(scan);
    const int64_t group = std::min<int64_t>(builder.device().max_group_size, 256);
    return {builder.kernel({"clear_tree", std::string(kernels::scan_clear), {group}}),
            ceil_div(words, group),
            {words, builder.scratch(Dtype::uint64, words)}};
}

} // namespace

Scan following_memory(Scan scan, const Builder& builder) {
    if (builder.device().kind == CLW_DEVICE_CPU) {
        return scan;
    }
    const auto order = [&](bool is_output, bool of_whole) {
        return (of_whole ? scan.whole : scan.layout)
            .order(builder.memory_run(is_output, is_output ? 0 : scan.port, of_whole));
    };
    scan.loads_down = order(false, true).abreast == 1;
    scan.stores_down = order(true, true).abreast == 1;
    // The columns are those of a side whose memory runs across the lines.
    if (const LineOrder whole = order(scan.loads_down, true);
        whole != LineOrder{scan.whole.inner}) {
        scan.layout = scan.layout.turned(order(scan.loads_down, false));
        scan.whole = scan.whole.turned(whole);
    }
    return scan;
}

double scan_reads(const Stage& stage, const Device& device, const Scan& scan) {
    if (stage.input().count() == 0) {
        return 1;
    }
    const ScanTile tile = scan_tile(stage, scan, device);
    return tile.segment < scan.layout.count && !tile.one_pass ? 2 : 1;
}

Enqueue plan_scan(const Stage& stage, Builder& builder, const Scan& scan, const std::string& name,
                  const std::string& emit) {
    const bool cpu = builder.device().kind == CLW_DEVICE_CPU;
    const Layout& layout = scan.layout;
    const Combiner combiner{Function::sum, stage.input(scan.port).dtype, scan.total};
    const ScanTile tile = scan_tile(stage, scan, builder.device());
    Pass pass{.layout = layout, .segment = tile.segment, .port = scan.port, .whole = scan.whole};

    const std::vector<Hole> holes{
        {"name", name}, {"port", scan.port}, {"from", layout.coordinates()}};
    KernelSource kernel{
        name,
        cat(combiner.definitions(),
            job_definitions(pass, cat(pass.layout.inner), cat(tile.columns)), emit,
            cpu ? render(kernels::scan_cpu, holes) : gpu_scan_text(scan, tile, holes)),
        {cpu ? tile.batch : tile.batch * tile.lanes * tile.columns},
        {store_hook(0, scan.stored.value_or(layout.view()))}};
    for (int32_t port = 0; port < std::ssize(stage.inputs); ++port) {
        kernel.hooks.push_back(load_hook(port, layout.view()));
    }
    const int64_t tiles_each = pass.segments() * ceil_div(layout.inner, tile.columns);
    const int64_t tiles = layout.outer * tiles_each;
    Launch launch{builder.kernel(kernel),
                  cpu ? ceil_div(tiles, tile.batch)
                      : ceil_div(layout.outer, tile.batch) * tiles_each,
                  {cpu ? tiles : layout.outer, layout.count, pass.segment, pass.segments()}};
    if (pass.segments() == 1) {
        return in_turn({launch});
    }
    if (tile.one_pass) {
        builder.note("sums ", pass.segments(), " segments in one pass");
        const Launch clear = clear_tree(builder, scan, pass, tile.lanes);
        launch.arguments.push_back(clear.arguments.back());
        return in_turn({clear, launch});
    }
    pass.target = totals_buffer(builder, combiner, pass);
    launch.arguments.emplace_back(*pass.target);
    return in_turn({plan_pass(builder, combiner, pass), launch});
}

} // namespace clweave::arrays
