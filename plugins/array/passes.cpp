#include "passes.hpp"

#include "kernels.hpp"
#include "lengths.hpp"

#include <numeric>

namespace clweave::arrays {
namespace {

/// How a pass is spread over work-items. On a CPU, lanes, columns and batch are loops in one item.
struct Tile {
    int64_t width = 1;   ///< neighbouring columns in one load
    int64_t run = 1;     ///< neighbouring rows in one load, where a row is one element
    int64_t columns = 1; ///< loads side by side
    int64_t lanes = 1;   ///< sharers of a segment's rows; a power of two
    int64_t depth = 1;   ///< loads that a lane issues before it uses any
    int64_t batch = 1;   ///< tiles in a work-group
};

constexpr int64_t load_bytes = 16;
constexpr int64_t sector_bytes = 32;
constexpr int64_t line_bytes = 128;
constexpr int64_t cpu_tile_bytes = 4096;
constexpr int64_t deepest = 8;
constexpr int64_t usual_group = 256;
/// A launch of fewer work-groups than this leaves a large GPU partly idle.
constexpr int64_t few_groups = 256;
/// A launch takes longer to start than to load so many elements one by one.
constexpr int64_t few_elements = 1 << 21;

/// The size of equal pieces, at most `limit`, that cover `length`.
int64_t even_piece(int64_t length, int64_t limit) {
    return ceil_div(length, ceil_div(length, limit));
}

int64_t tile_count(const Pass& pass, const Tile& tile) {
    return pass.jobs() * ceil_div(pass.layout.inner, tile.columns * tile.width);
}

bool is_starved(const Pass& pass, const Tile& tile, int64_t enough) {
    // The segments of a turned layout were cut for another shape.
    return (pass.segments() == 1 || pass.layout.is_turned()) && !pass.in_order &&
           tile_count(pass, tile) < enough;
}

/// Spare lanes and levels cost a small launch nothing, and let one build serve every length.
bool is_small(const Pass& pass, const Tile& tile) {
    return is_starved(pass, tile, 2 * few_groups + 1);
}

/// Whether a pass combines the totals of a long axis whose columns are an argument. Their number
/// follows the size of the array, however few they are.
bool finishes_any_width(const Pass& pass) {
    return pass.source_segment != 0 && is_argument(pass.layout.inner, few_rows);
}

/// The elements of a load that divides `length`, at most `widest`. A length that is an argument
/// gets only the widest load or single elements, unless those are narrower than a word.
int64_t load_width(int64_t length, int64_t widest, bool any_length) {
    const int64_t width = std::gcd(length, widest);
    return any_length && width < widest && widest <= 4 ? 1 : width;
}

/// The widest loads that the lengths and a lane's registers allow, up to a warp side by side.
Tile widest_tile(const Pass& pass, const Combiner& combiner) {
    const Layout& layout = pass.layout;
    const int64_t widest =
        pass.source || layout.is_turned() ? 1 : load_bytes / size_of(combiner.input);
    const bool any_width = is_argument(layout.inner, few_rows);
    const bool is_little = layout.outer * layout.count * layout.inner < few_elements;
    Tile tile;
    if (layout.inner > 1) {
        tile.width =
            load_width(layout.inner, std::min(widest, 32 / combiner.total_bytes()), any_width);
        if ((any_width && is_little) || finishes_any_width(pass)) {
            tile.width = 1;
        }
    } else if (!pass.in_order) {
        const bool any_count = is_argument(layout.count, few_rows);
        tile.run = load_width(std::gcd(layout.count, pass.segment),
                              any_count && is_little ? 1 : widest, any_count);
    }
    const int64_t loads = layout.inner / tile.width;
    tile.columns =
        any_width ? std::min<int64_t>(round_up_to_power(loads), 32) : even_piece(loads, 32);
    return tile;
}

/// Shares a segment's loads among at most `most` lanes. Lengths that are arguments get one of four
/// shapes: the lanes of one sector for a row of up to two lines, the lanes of one line at two
/// depths, or else all the lanes.
void deal_loads(Tile& tile, const Pass& pass, int64_t row_bytes, int64_t most) {
    constexpr int64_t busy_items = 1 << 17; // enough to keep a large GPU's memory busy
    const bool is_classed = is_argument(pass.segment, few_rows) || finishes_any_width(pass);
    const int64_t loads =
        finishes_any_width(pass) ? std::max(pass.segment, 2 * deepest) : pass.segment / tile.run;
    if (!pass.in_order) {
        // Short segments that lie end to end share the cache's lines with their neighbours.
        const bool abuts = pass.layout.is_turned() && pass.layout.inner == 1;
        const int64_t coalesced = round_down_to_power((abuts ? 8 : line_bytes) / row_bytes);
        const int64_t fewest = std::min(coalesced, round_down_to_power(loads));
        tile.lanes = std::max(round_up_to_power(ceil_div(loads, deepest)), fewest);
        if (is_classed && tile.lanes < most) {
            const bool is_busy = tile_count(pass, tile) * tile.columns * coalesced >= busy_items;
            tile.lanes = is_busy || tile.lanes <= coalesced ? coalesced : most;
        }
        if (is_classed && pass.layout.inner == 1 && loads <= 2 * coalesced) {
            tile.lanes = ceil_div(coalesced, line_bytes / sector_bytes);
        }
        tile.lanes = std::min(tile.lanes, most);
    }
    tile.depth = std::min(ceil_div(loads, tile.lanes), deepest);
    if (is_classed) {
        tile.depth = tile.depth <= deepest / 2 && tile.lanes < most ? deepest / 2 : deepest;
    }
}

Tile gpu_tile(const Pass& pass, const Combiner& combiner, const Device& device) {
    const int64_t element_bytes = pass.source ? combiner.total_bytes() : size_of(combiner.input);
    Tile tile = widest_tile(pass, combiner);
    int64_t group = usual_group;
    const bool starved = is_starved(pass, tile, few_groups);
    if (starved) {
        // Tiles one memory sector wide make the most groups, and each gets all the lanes it can.
        tile.width = 1;
        tile.columns = std::min(pass.layout.inner, sector_bytes / element_bytes);
        group = 1024;
    }
    const int64_t local_items = device.local_bytes / (tile.width * combiner.total_bytes());
    group = std::max<int64_t>(std::min({group, device.max_group_size, local_items}), 1);
    tile.columns = std::min(tile.columns, group);

    const int64_t most_lanes = round_down_to_power(group / tile.columns);
    if (starved && is_small(pass, tile)) {
        const bool is_long_and_round =
            pass.segment > few_samples && !is_argument(pass.segment, few_samples);
        tile.run = is_long_and_round ? tile.run : 1;
        tile.lanes = most_lanes;
        tile.depth = deepest;
    } else {
        deal_loads(tile, pass, tile.columns * tile.width * tile.run * element_bytes, most_lanes);
    }
    if (tile.lanes == 1) {
        // Items share nothing, so a group can run on across the ends of rows.
        tile.columns = 1;
        group = std::min(group, usual_group / 2);
    }
    tile.batch = std::max<int64_t>(std::min(group, usual_group) / (tile.columns * tile.lanes), 1);
    return tile;
}

Tile cpu_tile(const Pass& pass, const Combiner& combiner) {
    const Layout& layout = pass.layout;
    Tile tile;
    tile.columns = even_piece(layout.inner, cpu_tile_bytes / combiner.total_bytes());
    if (is_starved(pass, tile, 16)) {
        tile.columns = even_piece(layout.inner, 512 / combiner.total_bytes());
    }
    if (!pass.in_order && !is_argument(layout.inner, few_rows)) {
        // Four 32-byte vectors of independent totals hide the latency of an addition.
        const int64_t lanes = 128 / (combiner.total_bytes() * tile.columns);
        const bool has_many = layout.outer > 1 && !is_small(pass, tile);
        tile.lanes = round_down_to_power(has_many ? std::min(lanes, pass.segment) : lanes);
    }
    tile.batch = ceil_div(4096, pass.segment * tile.columns);
    return tile;
}

/// Running totals for each lane; see `carry` in reduce_pass.cl.
int64_t level_count(const Pass& pass, const Combiner& combiner, const Tile& tile, bool cpu) {
    const int64_t loads = ceil_div(pass.segment, tile.lanes * tile.run);
    const bool spares_levels = pass.layout.outer == 1 || is_small(pass, tile) ||
                               finishes_any_width(pass) ||
                               (!cpu && is_argument(pass.segment, few_rows));
    if (!combiner.rounds() || pass.in_order || (loads <= 16 && !spares_levels)) {
        return 1;
    }
    const auto bits = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(loads - 1)));
    return std::max<int64_t>(ceil_div(bits, 4), 4);
}

/// Of the pass's result, with a row for each segment.
Layout result_layout(const Pass& pass) {
    Layout layout = pass.layout;
    layout.count = pass.segments();
    return layout.is_turned() ? layout : Layout{1, pass.jobs(), layout.inner};
}

/// The outer index and the column in the array itself, of the kernel variables `job` and `column`.
std::pair<std::string, std::string> line_coordinates(const Layout& layout) {
    if (!layout.is_turned()) {
        return {"job.outer", "column"};
    }
    const auto line = LineOrder{layout.inner, layout.apart}.line("job.outer", "column");
    if (layout.unturned().outer == 1) {
        return {"0", line};
    }
    return {index_quotient(line, layout.array_inner), index_remainder(line, layout.array_inner)};
}

/// On a GPU, neighbouring work-items must load neighbours in memory, whatever permutation is fused.
Pass following_memory(Pass pass, const Builder& builder) {
    if (builder.device().kind == CLW_DEVICE_CPU || pass.source || pass.layout.is_turned()) {
        return pass;
    }
    const Layout whole = pass.uncut().layout;
    const LineOrder order = whole.order(builder.memory_run(false, pass.port, true));
    if (order != LineOrder{whole.inner}) {
        pass.whole = whole.turned(order);
        pass.layout =
            pass.layout.turned(pass.layout.order(builder.memory_run(false, pass.port, false)));
        pass.in_order = false;
    }
    return pass;
}

/// Lengths that the host's arithmetic should take as arguments even where they are short or round.
std::string stride_marks(const Pass& pass, const Tile& tile) {
    if (pass.layout.outer == 1) {
        return "";
    }
    if (is_small(pass.uncut(), tile) || finishes_any_width(pass) ||
        pass.uncut().layout.count > longest_round) {
        return stride_comment(pass.layout.count);
    }
    const bool has_runs = pass.in_order && is_argument(pass.layout.inner, few_rows);
    return has_runs ? stride_comment(pass.segments()) : "";
}

std::string pass_source(const Pass& pass, const Combiner& combiner, const Tile& tile, bool cpu) {
    // On a CPU the width of a tile is then an argument too, and its totals have room for any.
    const bool has_any_width = cpu && is_argument(pass.uncut().layout.inner, few_rows);
    const int64_t columns = has_any_width ? cpu_tile_bytes / combiner.total_bytes() : tile.columns;
    const auto shared =
        render(kernels::reduce_pass,
               {{"from_port", !pass.source},
                {"to_port", !pass.target},
                {"port", pass.port},
                {"from", pass.layout.coordinates()},
                {"to", result_layout(pass).coordinates(pass.layout.is_turned() ? "job.segment"
                                                                               : "job.index")},
                {"width", tile.width},
                {"run", tile.run},
                {"columns", columns},
                {"lanes", tile.lanes},
                {"totals", cpu ? tile.lanes * columns : tile.width},
                {"levels", level_count(pass.uncut(), combiner, tile, cpu)},
                {"source_segment",
                 combiner.finds_index() && pass.source ? argument_text(pass.source_segment) : "0"},
                {"first_carry", round_down_to_power(16 / tile.depth)}});
    const auto kernel =
        cpu ? std::string(kernels::reduce_cpu)
            : render(kernels::reduce_gpu, {{"depth", tile.depth}, {"batch", tile.batch}});
    const auto width = has_any_width ? argument_text(tile.columns) : cat(tile.columns * tile.width);
    return cat(stride_marks(pass, tile), combiner.definitions(),
               job_definitions(pass, length_text(pass.layout.inner, few_rows), width), shared,
               kernel);
}

std::vector<Hook> pass_hooks(const Pass& pass, const Tile& tile) {
    std::vector<Hook> hooks;
    if (!pass.source) {
        hooks.push_back(
            load_hook(pass.port, pass.layout.view(), static_cast<int32_t>(tile.width * tile.run)));
    }
    if (!pass.target) {
        hooks.push_back(
            store_hook(0, result_layout(pass).view(), static_cast<int32_t>(tile.width)));
    }
    return hooks;
}

} // namespace

Shape Layout::view() const {
    const Layout array = unturned();
    Shape lengths = array.outer > 1 ? Shape{array.outer, count} : Shape{count};
    if (array.inner > 1) {
        lengths.push_back(array.inner);
    }
    return lengths;
}

std::string Layout::coordinates(const std::string& row) const {
    const auto [slab, column] = line_coordinates(*this);
    return cat(unturned().outer > 1 ? slab + ", " : "", row,
               unturned().inner > 1 ? ", " + column : "");
}

int64_t Layout::segment_for(int64_t groups) const {
    constexpr int64_t least_elements = 32768;
    const int64_t columns = std::min<int64_t>(inner, 128);
    const int64_t tiles = outer * ceil_div(inner, columns);
    const int64_t rows = std::max(least_elements / columns, ceil_div(count * tiles, groups));
    return std::min(round_up_to_power(rows), count);
}

std::string job_definitions(const Pass& pass, const std::string& inner,
                            const std::string& tile_columns) {
    std::string place = "job.index * INNER + column";
    if (pass.layout.is_turned()) {
        const auto [slab, column] = line_coordinates(pass.layout);
        place = cat('(', slab, " * ", length_text(pass.segments(), few_rows), " + job.segment) * ",
                    length_text(pass.layout.array_inner, few_rows), " + ", column);
    }
    return render(kernels::jobs, {{"inner", inner},
                                  {"tile_columns", tile_columns},
                                  {"total_place", place},
                                  {"split", pass.segments() > 1}});
}

Buffer totals_buffer(Builder& builder, const Combiner& combiner, const Pass& pass) {
    const int64_t elements_each = combiner.total_bytes() / size_of(combiner.result());
    return builder.scratch(combiner.result(), pass.jobs() * pass.layout.inner * elements_each);
}

Launch plan_pass(Builder& builder, const Combiner& combiner, const Pass& given) {
    const Pass pass = following_memory(given, builder);
    const bool cpu = builder.device().kind == CLW_DEVICE_CPU;
    Tile tile =
        cpu ? cpu_tile(pass.uncut(), combiner) : gpu_tile(pass.uncut(), combiner, builder.device());
    // Columns share nothing, so a chunk may have fewer side by side.
    tile.width = std::gcd(tile.width, pass.layout.inner);
    if (cpu || !is_argument(pass.layout.inner, few_rows)) {
        tile.columns = std::min(tile.columns, pass.layout.inner / tile.width);
    }
    const int64_t group = cpu ? 1 : tile.batch * tile.lanes * tile.columns;
    const int64_t tiles = tile_count(pass, tile);
    Launch launch{
        builder.kernel(
            {"reduce", pass_source(pass, combiner, tile, cpu), {group}, pass_hooks(pass, tile)}),
        ceil_div(tiles, tile.batch),
        {}};
    if (const auto totals = pass.source ? pass.source : pass.target) {
        launch.arguments.emplace_back(*totals);
    }
    launch.arguments.insert(launch.arguments.end(), {tiles, pass.layout.count, pass.segment,
                                                     pass.segments(), pass.divisor});
    if (cpu) {
        launch.arguments.emplace_back(tile.batch);
    }
    builder.note("combines ", pass.layout.count, " rows into ", pass.segments(), ", on ",
                 launch.groups, " work-groups of ", group);
    return launch;
}

Enqueue in_turn(std::vector<Launch> launches) {
    return [launches = std::move(launches)](Queue& queue) {
        for (const Launch& launch : launches) {
            queue.launch(launch.kernel, {launch.groups}, launch.arguments);
        }
    };
}

} // namespace clweave::arrays
