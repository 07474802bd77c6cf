#include "plan/route.hpp"

#include "emit/ring.hpp"

#include <numeric>
#include <span>

namespace fft {
namespace {

// Shorter slabs share a block, so that there are few counts to wait for.
constexpr int64_t least_block_bytes = 512 << 10;

Route through_scratch(const Plan& plan) {
    Route route;
    Factors done;
    for (const Tile& tile : plan.passes) {
        const bool last = done.size() + 1 == plan.passes.size();
        route.passes.push_back({plan.transform,
                                tile,
                                done,
                                last,
                                {done.empty() ? Place::array : Place::scratch},
                                {last ? Place::array : Place::scratch},
                                plan.passes[0].signal.length});
        done.push_back(tile.signal.bins());
    }
    if (plan.passes.size() > 1) {
        route.slab = plan.passes[0].columns * done[0];
        route.scratch_slabs = plan.transform.outer;
    }
    if (const Transform& t = plan.transform; t.row != 0) {
        const Boxes matrix{t.signal.length / t.row, t.row, 1, t.row};
        route.passes[0].to = {Place::scratch, matrix, !t.inverse};
        route.passes[1].from = {Place::scratch, matrix, t.inverse};
    }
    return route;
}

// A batch that fits in the cache needs no ring. It still gets a ring's tiles, so that every block
// of a stream rounds alike.
bool wants_ring(const Plan& plan) {
    const Transform& t = plan.transform;
    return plan.settings.launches == Launches::one_for_both ||
           t.signal.length * t.whole_inner * column_bytes(t.signal, t.real) * t.whole_outer >=
               128 << 20;
}

// Gives the two passes boxes that alternate, if each work-group then has as much of the one as of
// the other, in whole rows and columns.
bool share_boxes(Pass& first, Pass& second, const Ring& ring) {
    const bool rows_first = first.transform.inner < second.transform.inner;
    const Pass& down = rows_first ? second : first;
    const Pass& across = rows_first ? first : second;
    const auto share = [&](const Pass& pass) {
        return ceil_div(ring.tiles(pass), ring.groups) * pass.tile.width;
    };
    // Reads of less than a line of the cache are slow, and more so while the ring fills the cache.
    if (!rows_first && first.tile.width * column_bytes(first.tile.signal, first.tile.real) < 128 &&
        first.from.kind == Place::array) {
        return false;
    }
    const int64_t side_by_side = across.spans_slabs ? across.tile.width : 1;
    const Boxes boxes{down.tile.signal.bins(),
                      across.tile.signal.bins() * side_by_side,
                      share(across) / side_by_side,
                      share(down),
                      false,
                      true};
    if (across.transform.inner != 1 || boxes.rows % boxes.height != 0 ||
        boxes.columns % boxes.width != 0 || across.tile.signal.bins() % boxes.width != 0 ||
        boxes.rows / boxes.height != boxes.columns / boxes.width) {
        return false;
    }
    first.to = {Place::ring, boxes, !rows_first};
    second.from = {Place::ring, boxes, rows_first};
    return true;
}

// Counts the ring's blocks, and the work-groups by which each pass follows the first.
void space_passes(Ring& ring, int64_t later_passes, int64_t block_bytes, const Settings& settings) {
    const int64_t group_bytes = ceil_div(block_bytes, ring.groups);
    const int64_t lag_bytes =
        settings.ring_lag_bytes.value_or(later_passes > 1 ? 3 << 20 : least_block_bytes);
    const int64_t lag = ring.groups + lag_bytes / group_bytes;
    // Enough for the work-groups in flight: about 19 MiB in place, or else 32 MiB.
    const int64_t usual_slack = ring.in_place
                                    ? (19 << 20) - later_passes * (block_bytes + lag_bytes)
                                    : (26 << 20) - block_bytes * 3 / 2;
    const int64_t slack =
        settings.ring_slack_bytes.value_or(std::max<int64_t>(usual_slack, 0)) / group_bytes;
    ring.blocks = ceil_div(later_passes * lag + slack, ring.groups) + (ring.in_place ? 0 : 1);
    for (int64_t pass = 0; pass < later_passes; ++pass) {
        ring.delays.push_back(pass * lag);
    }
    ring.delays.push_back(ring.in_place ? ring.blocks * ring.groups : later_passes * lag);
}

// Joins the passes from `ring.first_pass` on. The ring's slabs are given, and its block at least.
void add_ring(Route& route, Ring ring, const Settings& settings, const Device& device) {
    const std::span passes = std::span(route.passes).subspan(ring.first_pass);
    for (size_t k = 1; k < passes.size(); ++k) {
        passes[k - 1].to.kind = passes[k].from.kind = Place::ring;
    }
    const Transform& t = passes[0].transform;
    const int64_t slab_bytes = ring.slab * size_of(t.complex());
    const int64_t wanted = std::min(settings.ring_lag_bytes.value_or(INT64_MAX), least_block_bytes);
    ring.block_slabs *= std::max<int64_t>(wanted / (ring.block_slabs * slab_bytes), 1);
    int64_t fewest = INT64_MAX;
    for (const Pass& pass : passes) {
        fewest = std::min(fewest, ring.tiles(pass));
    }
    for (const Pass& pass : passes) {
        ring.groups = std::max(ring.groups, ceil_div(ring.tiles(pass), ring.tiles(pass) / fewest));
    }
    if (passes.size() == 2) {
        ring.in_place = share_boxes(passes[0], passes[1], ring);
    }
    space_passes(ring, std::ssize(passes) - 1, ring.block_slabs * slab_bytes, settings);
    const Pass& last = passes.back();
    ring.uses_ptx = has_ring_ptx(device, t.real);
    ring.discards = ring.uses_ptx && !settings.writes_ring_back && !last.from.boxes &&
                    last.transform.whole_inner == 1 &&
                    last.tile.padded * size_of(t.complex()) % 128 == 0;
    route.ring = ring;
    route.scratch_slabs = ring.first_pass > 0 ? route.scratch_slabs : 0;
}

// The last pass of one long transform and the first of the next have the same rows.
std::optional<Route> sharing_a_pass(const Plan& first, const Plan& second, const Device& device) {
    const Tile& ending = first.passes[1];
    Tile starting = second.passes[0];
    std::ranges::reverse(starting.schedule.radices);
    const auto is_complex_row = [&](const Transform& t) {
        return t.signal.kind == Kind::complex && t.whole_inner == 1 &&
               t.signal.length == first.transform.signal.length && t.row == first.transform.row;
    };
    const bool as_matrix = first.transform.row != 0;
    // Three passes need a block more in the cache than two.
    const bool leaves_room =
        2 * first.transform.signal.length * size_of(first.transform.complex()) <= ring_block_bytes;
    if (!is_complex_row(first.transform) || !is_complex_row(second.transform) ||
        (as_matrix ? first.transform.inverse || !second.transform.inverse : !leaves_room) ||
        ending.schedule.radices != starting.schedule.radices || ending.powers != starting.powers) {
        return std::nullopt;
    }
    Route route = through_scratch(first);
    route.passes.push_back(through_scratch(second).passes[1]);
    Pass& middle = route.passes[1];
    middle.next = second.transform;
    middle.tile.relays = true;
    middle.tile.twist = starting.twist;
    // A tile of the shared pass writes the boxes that it read, and one of the last pass reads those
    // that a tile of the first wrote.
    const Tile& outer = first.passes[0];
    const bool in_place = outer.columns % outer.width == 0 && second.passes[1].width == outer.width;
    if (!as_matrix) {
        Boxes boxes{outer.padded, ending.padded, std::gcd(ending.width, ending.columns),
                    in_place ? outer.width : ending.padded};
        route.passes[0].to = {Place::scratch, boxes, true};
        middle.from = {Place::scratch, boxes, false};
        boxes.by_columns = true;
        route.passes[2].from = {Place::scratch, boxes, true};
    }
    middle.to = {Place::scratch, route.passes[2].from.boxes, false};
    if (first.suits_ring && second.suits_ring && wants_ring(first)) {
        Ring ring{0, route.slab, first.transform.outer, 1};
        ring.in_place = in_place;
        add_ring(route, ring, first.settings, device);
    }
    return route;
}

// The rows and the columns of planes, in either order.
std::optional<Route> over_planes(const Plan& first, const Plan& second, const Device& device) {
    Route route{{through_scratch(first).passes[0], through_scratch(second).passes[0]}};
    const bool rows_first = first.transform.whole_inner == 1;
    Pass& rows = route.passes[rows_first ? 0 : 1];
    Pass& columns = route.passes[rows_first ? 1 : 0];
    const Transform& down = columns.transform;
    const int64_t width = rows.transform.signal.bins();
    const Settings& settings = (rows_first ? second : first).settings;
    const auto is_plain = [](const Tile& tile) {
        return tile.signal.lines == 1 && !tile.uses_chirp();
    };
    if (rows.transform.whole_inner != 1 || down.inner != width || down.whole_inner != width ||
        width == 1 || down.signal.kind != Kind::complex || !is_plain(rows.tile) ||
        !is_plain(columns.tile) || !wants_ring(rows_first ? second : first) ||
        !allows_ring(device, settings, down.real, width * down.signal.length) ||
        !balance_tiles({&rows.tile, &columns.tile}, device, settings)) {
        return std::nullopt;
    }
    add_ring(route, {0, width * down.signal.length, down.outer, 1}, settings, device);
    return route.ring.value().in_place ? std::optional(route) : std::nullopt;
}

} // namespace

Route route_of(const Plan& plan, const Device& device) {
    const Transform& t = plan.transform;
    Route route = through_scratch(plan);
    if (device.kind == CLW_DEVICE_CPU && route.slab != 0) {
        // Between its launches, a CPU keeps a few MiB in its last cache.
        const int64_t slab_bytes = t.signal.length * t.inner * column_bytes(t.signal, t.real);
        route.scratch_slabs =
            std::clamp<int64_t>(device.compute_units * (2 << 20) / slab_bytes, 1, t.outer);
    }
    if (!plan.suits_ring || !wants_ring(plan) || t.row != 0) {
        return route;
    }
    Ring ring{0, route.slab, t.outer, 1};
    if (Pass& last = route.passes.back(); route.passes.size() == 3) {
        last.spans_slabs = true;
        ring = {1, route.slab / last.done[0], t.outer * last.done[0], last.tile.width};
    }
    add_ring(route, ring, plan.settings, device);
    return route;
}

std::optional<Route> route_of_pair(const Plan& first, const Plan& second, const Device& device) {
    const Dtype complex = first.transform.complex();
    if (first.transform.signal.kind == Kind::to_real ||
        second.transform.signal.kind == Kind::from_real || second.transform.input != complex ||
        second.transform.complex() != complex || first.passes.size() != second.passes.size()) {
        return std::nullopt;
    }
    return first.passes.size() == 1   ? over_planes(first, second, device)
           : first.passes.size() == 2 ? sharing_a_pass(first, second, device)
                                      : std::nullopt;
}

} // namespace fft
