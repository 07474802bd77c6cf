#include "plan.hpp"

#include "ring.hpp"

#include <clweave/sdk/tune.hpp>

#include <bit>

namespace fft {
namespace {

// A CPU's tile is on a thread's stack, twice over.
constexpr int64_t cpu_tile_bytes = 512 << 10;
// A GPU's tile is in the registers of one compute unit, with as many again to work in.
constexpr int64_t gpu_tile_bytes = 128 << 10;
// A row that leaves fewer to work in spills a little, which still beats a second pass.
constexpr int64_t nvidia_row_bytes = 160 << 10;
// A work-group of the ring waits at times, so another must fit beside it.
constexpr int64_t ring_items = 256;

int64_t chosen(int64_t setting, int64_t fallback) { return setting != 0 ? setting : fallback; }
int64_t floor_power_of_two(int64_t n) {
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(n)));
}

class Planner {
  public:
    Planner(const Transform& transform, const Device& device, const Settings& settings)
        : t_(transform), device_(device), settings_(settings), cpu_(device.kind == CLW_DEVICE_CPU),
          value_bytes_(size_of(transform.complex())),
          slab_bytes_(transform.signal.length * transform.inner * column_bytes(transform.signal)) {}

    [[nodiscard]] std::optional<Plan> plan() const {
        const Signal& signal = t_.signal;
        const bool columns = t_.whole_inner > 1;
        const bool divisible = is_smooth(signal.length) && signal.lines == 1 &&
                               (signal.kind != Kind::to_real || signal.is_paired());
        if (settings_.passes < 2 || !divisible) {
            // A smooth length has the choice of two passes, which beats a tile of very few columns.
            const int64_t least =
                divisible && columns ? std::min(t_.whole_inner, least_columns(signal)) : 1;
            if (auto single = tile(signal, columns, columns, 0); single && single->width >= least) {
                single->columns = t_.inner;
                return Plan{{*single}};
            }
        }
        for (int64_t count = std::max<int64_t>(settings_.passes, 2); divisible && count <= 16;
             ++count) {
            if (auto made = passes(count)) {
                return made;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Tile> tile(Signal signal, bool columns_in, bool columns_out,
                                           int64_t lanes) const {
        if (signal.points() * value_bytes_ > (cpu_ ? cpu_tile_bytes : nvidia_row_bytes)) {
            return std::nullopt;
        }
        const int64_t points = signal.points();
        std::optional<Tile> best;
        for (const int64_t padded :
             is_smooth(points) ? Factors{points} : round_lengths(2 * points - 1)) {
            Tile made{signal, t_.real, padded};
            made.columns_in = columns_in;
            made.columns_out = columns_out;
            if ((cpu_ ? shape_for_cpu(made, lanes) : shape_for_gpu(made, lanes)) &&
                (!best || made.schedule.cost < best->schedule.cost)) {
                best = made;
            }
        }
        return best;
    }

  private:
    [[nodiscard]] int64_t local_room() const { return device_.local_bytes - 64; }

    [[nodiscard]] int64_t tile_bytes(const Tile& tile) const {
        const bool plain_row = !tile.columns_out && !tile.uses_chirp();
        return plain_row && device_.nvidia_capability != 0 ? nvidia_row_bytes : gpu_tile_bytes;
    }

    // Of one element of a column, on the side of memory where it is smaller.
    [[nodiscard]] int64_t column_bytes(const Signal& signal) const {
        return signal.kind == Kind::complex ? value_bytes_ : value_bytes_ / 2;
    }

    // Memory moves in sectors of 32 bytes.
    [[nodiscard]] int64_t least_columns(const Signal& signal) const {
        return 32 / column_bytes(signal);
    }

    // From real, the first pass has real columns and halves the data. To real, the passes transform
    // the pairs.
    [[nodiscard]] std::optional<Plan> passes(int64_t count) const {
        const bool from_real = t_.signal.kind == Kind::from_real;
        int64_t rest = from_real ? t_.signal.length : t_.signal.points();
        Factors lengths = even_split(rest, count);
        // As pairs, the first pass is half as long, so it takes the longest even length.
        if (const auto even = std::find_if(lengths.rbegin(), lengths.rend(),
                                           [](int64_t n) { return n % 2 == 0; });
            from_real && even != lengths.rend()) {
            std::swap(lengths.front(), *even);
        }
        const Signal first{from_real ? Kind::from_real : Kind::complex, lengths[0]};
        Plan plan{{}, rest / first.length * first.bins() * t_.inner};
        for (const int64_t length : lengths) {
            const bool last = plan.passes.size() + 1 == lengths.size();
            const Signal signal = plan.passes.empty() ? first : Signal{Kind::complex, length};
            auto made = tile(signal, !last || t_.whole_inner > 1, true, 0);
            if (!made || made->width < least_columns(signal)) {
                return std::nullopt;
            }
            made->twist = last ? 0 : rest;
            made->columns = plan.slab / signal.bins();
            rest /= length;
            plan.passes.push_back(*made);
        }
        // Between its launches, a CPU keeps a few MiB in its last cache.
        plan.scratch_slabs =
            cpu_ ? std::clamp<int64_t>(device_.compute_units * (2 << 20) / slab_bytes_, 1, t_.outer)
                 : t_.outer;
        if (count == 2 && wants_ring()) {
            balance(plan.passes[0], plan.passes[1]);
            if (settings_.together == 0 &&
                std::max(plan.passes[0].items(), plan.passes[1].items()) > ring_items) {
                Settings apart = settings_;
                apart.together = 1;
                return Planner(t_, device_, apart).passes(count);
            }
            plan.ring = ring(plan.passes[0], plan.passes[1]);
            plan.scratch_slabs = std::min(plan.ring->blocks * plan.ring->block_slabs, t_.outer);
        }
        return plan;
    }

    bool shape_for_cpu(Tile& tile, int64_t lanes) const {
        tile.vector = std::min<int64_t>(device_.vector_bytes, 32) / size_of(t_.real);
        const int64_t row_bytes = tile.padded * value_bytes_;
        if (tile.columns_out || (lanes == 0 && tile.padded < tile.vector * tile.vector)) {
            const int64_t wanted = floor_power_of_two(
                std::max(chosen(settings_.segment, 128) / column_bytes(tile.signal), tile.vector));
            tile.width = row_bytes * wanted <= cpu_tile_bytes ? wanted : tile.vector;
            tile.width = row_bytes * tile.width <= cpu_tile_bytes ? tile.width : 1;
        }
        tile.schedule.radices =
            cpu_radices(tile.padded, std::clamp<int64_t>(chosen(settings_.points, 8), 2, 32),
                        tile.width == 1 ? tile.vector : 1);
        tile.schedule.cost =
            static_cast<double>(tile.padded * (std::ssize(tile.schedule.radices) + 1));
        return row_bytes <= cpu_tile_bytes;
    }

    // NVIDIA's work-items have up to 255 registers; other makers' slow down well before that.
    [[nodiscard]] int64_t default_points(const Tile& tile) const {
        const int64_t roomy = (device_.nvidia_capability != 0 ? 256 : 128) / value_bytes_;
        const int64_t modest = std::min<int64_t>(roomy, 16);
        const bool is_pass = tile.signal.length < t_.signal.points();
        if (is_pass && wants_ring()) {
            // The passes share a work-group, so they must agree.
            const int64_t length = t_.signal.length;
            return length <= 1 << 17 && length == floor_power_of_two(length) ? modest : roomy;
        }
        return tile.padded <= (tile.columns_out ? 256 : 4096) ? modest : roomy;
    }

    bool shape_for_gpu(Tile& tile, int64_t lanes) const {
        const int64_t row_bytes = tile.padded * value_bytes_;
        const int64_t room = local_room();
        const int64_t most_rows =
            std::min(tile_bytes(tile) / row_bytes, room / (tile.row_capacity() * size_of(t_.real)));
        if (most_rows < 1) {
            return false;
        }
        if (tile.columns_out) {
            const int64_t roomy_rows =
                std::min(gpu_tile_bytes /
                             (tile.signal.length < t_.signal.points() && wants_ring() ? 2 : 1),
                         room) /
                row_bytes;
            const int64_t wanted = settings_.segment != 0
                                       ? settings_.segment / column_bytes(tile.signal)
                                       : std::clamp(roomy_rows, least_columns(tile.signal),
                                                    128 / column_bytes(tile.signal));
            tile.width = floor_power_of_two(
                std::clamp<int64_t>(wanted, 1, std::min(most_rows, device_.max_group_size)));
        }
        const int64_t points = chosen(settings_.points, default_points(tile));
        tile.schedule = gpu_schedule(
            tile.padded, {points, device_.max_group_size / tile.width, lanes}, tile.signal.lines);
        if (lanes == 0) {
            widen(tile,
                  std::max<int64_t>(
                      std::min<int64_t>(room, 48 << 10) / (tile.row_capacity() * value_bytes_), 1));
            choose_staging(tile);
        }
        tile.split = tile.width * tile.row_capacity() * value_bytes_ > room;
        tile.powers = settings_.powers != 1;
        return tile.schedule.slots * value_bytes_ <= 512 && tile.items() <= device_.max_group_size;
    }

    // Adds transforms until the work-group has enough work-items, in as nearly whole warps as can
    // be.
    void widen(Tile& tile, int64_t most_rows) const {
        const int64_t lanes = tile.schedule.lanes;
        const int64_t threads = std::min(chosen(settings_.threads, 128), device_.max_group_size);
        if (tile.columns_out) {
            while (2 * tile.items() <= threads && 2 * tile.width <= most_rows) {
                tile.width *= 2;
            }
            return;
        }
        const auto use = [&](int64_t rows) {
            return static_cast<double>(rows * lanes) /
                   static_cast<double>(ceil_div(rows * lanes, device_.simd_width) *
                                       device_.simd_width);
        };
        tile.width = std::clamp<int64_t>(threads / lanes, 1, most_rows);
        for (int64_t rows = tile.width + 1;
             rows <= most_rows && rows * lanes <= std::min(2 * threads, device_.max_group_size);
             ++rows) {
            tile.width = use(rows) > use(tile.width) + 0.1 ? rows : tile.width;
        }
    }

    void choose_staging(Tile& tile) const {
        const Factors& radices = tile.schedule.radices;
        const auto wants = [&](int64_t radix) {
            const int64_t run = std::min(tile.schedule.lanes, tile.padded / radix) * value_bytes_;
            return settings_.staged != 0 ? settings_.staged == 2 : run < 128;
        };
        // A lone stage has no exchange in which to turn from rows to columns.
        const bool must_turn = radices.size() < 2 && tile.columns_in != tile.columns_out;
        tile.staged_in =
            !radices.empty() && !tile.columns_in && (must_turn || wants(radices.front()));
        tile.staged_out = !radices.empty() && !tile.columns_out &&
                          wants(tile.uses_chirp() ? radices.front() : radices.back());
    }

    // The ring pays where a few slabs fit in a second-level cache of tens of MiB, and the array
    // does not. Its waits need forward progress and release order, which only NVIDIA's PTX
    // promises.
    [[nodiscard]] bool wants_ring() const {
        if (cpu_ || settings_.together == 1) {
            return false;
        }
        const bool large_cache = device_.nvidia_capability == 80 ||
                                 (device_.nvidia_capability >= 89 && device_.compute_units >= 60);
        const int64_t slab = t_.signal.length * t_.whole_inner;
        return settings_.together == 2 ||
               (large_cache && slab * value_bytes_ <= 8 << 20 &&
                slab * column_bytes(t_.signal) * t_.whole_outer >= 128 << 20 &&
                has_ring_ptx(device_, t_.real));
    }

    // The passes share a work-group, of which the smaller tile should not leave half idle.
    void balance(Tile& a, Tile& b) const {
        for (Tile* tile : {&a, &b}) {
            if (settings_.segment == 0 && tile->items() > ring_items &&
                tile->width > 2 * least_columns(tile->signal)) {
                tile->width /= 2;
            }
        }
        Tile& small = a.items() < b.items() ? a : b;
        const Tile& large = a.items() < b.items() ? b : a;
        while (2 * small.items() <= std::min(ring_items, device_.max_group_size) &&
               3 * small.items() <= 2 * large.items() &&
               2 * small.width * small.row_capacity() * small.value_bytes() <= local_room()) {
            small.width *= 2;
        }
    }

    [[nodiscard]] Ring ring(const Tile& a, const Tile& b) const {
        const int64_t lag_bytes = chosen(settings_.lag, 512) * 1024;
        // Enough for the work-groups in flight, within a ring of about 32 MiB.
        const int64_t slack_bytes =
            chosen(settings_.slack * 1024, std::max<int64_t>((26 << 20) - slab_bytes_ * 3 / 2, 0));
        Ring made{std::max<int64_t>(lag_bytes / slab_bytes_, 1)};
        made.uses_ptx = has_ring_ptx(device_, t_.real);
        made.discards = made.uses_ptx && settings_.discard != 1 && t_.whole_inner == 1 &&
                        b.padded * value_bytes_ % 128 == 0;
        made.tiles = std::max(ceil_div(made.block_slabs * a.columns, a.width),
                              ceil_div(made.block_slabs * b.columns, b.width));
        const int64_t tile_bytes = ceil_div(made.block_slabs * slab_bytes_, made.tiles);
        made.lag = made.tiles + lag_bytes / tile_bytes;
        made.blocks = 1 + ceil_div(made.lag + slack_bytes / tile_bytes, made.tiles);
        return made;
    }

    const Transform& t_;
    const Device& device_;
    Settings settings_;
    bool cpu_;
    int64_t value_bytes_;
    int64_t slab_bytes_;
};

} // namespace

Settings settings_for(const Transform& transform, const Device& device) {
    return parse_settings(tuning(device, tuning_key(transform)));
}

std::optional<Plan> make_plan(const Transform& transform, const Device& device,
                              const Settings& settings) {
    auto plan = Planner(transform, device, settings).plan();
    return plan ? plan : Planner(transform, device, {}).plan();
}

std::optional<Tile> plan_row(const Transform& transform, const Device& device, int64_t lanes) {
    // A stored tuning was timed on the transform alone, and says little about a chain.
    Settings settings;
    // A chain is bound by arithmetic, where it pays to save an exchange by wider butterflies.
    const int64_t points = transform.signal.points();
    if (device.nvidia_capability != 0 && !is_double(transform.real) && points > 256 &&
        points <= 1024) {
        settings.points = 32;
    }
    const Planner planner(transform, device, settings);
    if (lanes == 0) {
        const auto best = planner.tile(transform.signal, false, false, 0);
        lanes = best ? best->schedule.lanes : 1;
    }
    return planner.tile(transform.signal, false, false, lanes);
}

std::string describe(const Tile& tile) {
    const Signal& signal = tile.signal;
    return cat(
        signal.is_paired() ? cat(signal.length, " real points as ") : "",
        signal.lines > 1 ? cat(signal.lines, " by ", signal.length / signal.lines, " points as ")
                         : "",
        tile.uses_chirp() ? cat(signal.points(), " by Bluestein's method over ") : "", tile.padded,
        tile.schedule.radices.size() > 1 ? " = " + join(tile.schedule.radices, " x ") : "",
        tile.vector != 0 ? cat(" in vectors of ", tile.vector)
                         : cat(" on ", tile.schedule.lanes, " work-items"),
        ", ", tile.width, tile.columns_out ? " columns" : " rows", " at a time");
}

} // namespace fft
