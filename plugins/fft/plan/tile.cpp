#include "plan/tile.hpp"

namespace fft {
namespace {

// A GPU's tile is in the registers of one compute unit, with as many again to work in.
constexpr int64_t gpu_tile_bytes = 128 << 10;
// A row that leaves fewer to work in spills a little, which still beats a second pass.
constexpr int64_t nvidia_row_bytes = 160 << 10;
// Two copies of a CPU's group of rows fit its first cache.
constexpr int64_t cpu_group_bytes = 20 << 10;
// Enough to pay for starting a work-group.
constexpr int64_t cpu_least_tile_bytes = 8 << 10;
// Columns move at nearly the speed of a copy where so many bytes lie side by side.
constexpr int64_t cpu_segment_bytes = 512;

class Shaper {
  public:
    Shaper(const TileNeeds& needs, const Device& device, const Settings& settings)
        : needs_(needs), device_(device), settings_(settings),
          value_bytes_(size_of(complex_of(needs.real))) {}

    [[nodiscard]] std::optional<Tile> cheapest() const {
        const bool cpu = device_.kind == CLW_DEVICE_CPU;
        const int64_t points = needs_.signal.points();
        // Only a GPU's tile can transpose a plane.
        if (points * value_bytes_ > (cpu ? settings_.cpu_tile_bytes : nvidia_row_bytes) ||
            (cpu && needs_.signal.lines > 1)) {
            return std::nullopt;
        }
        std::optional<Tile> best;
        for (const int64_t padded :
             is_smooth(points) ? Factors{points} : round_lengths(2 * points - 1)) {
            Tile made{needs_.signal, needs_.real, padded};
            made.columns_in = needs_.columns_in;
            made.columns_out = needs_.columns_out;
            if ((cpu ? shape_for_cpu(made) : shape_for_gpu(made)) &&
                (!best || made.schedule.cost < best->schedule.cost)) {
                best = made;
            }
        }
        return best;
    }

  private:
    [[nodiscard]] int64_t tile_bytes(const Tile& tile) const {
        return !tile.has_columns() && device_.nvidia_capability != 0 ? nvidia_row_bytes
                                                                     : gpu_tile_bytes;
    }

    // Puts columns, and short rows, across the vectors.
    void widen_for_cpu(Tile& tile, int64_t row_bytes) const {
        const int64_t widest = std::min<int64_t>(device_.vector_bytes, 64) / size_of(tile.real);
        const int64_t room = tile.columns_out ? settings_.cpu_tile_bytes : cpu_group_bytes;
        const int64_t most_rows = room / row_bytes;
        // A row that is whole squares of vectors turns them by itself at less cost.
        const bool is_square = tile.padded > 128 && tile.padded % (tile.vector * tile.vector) == 0;
        if (most_rows < tile.vector || (!tile.columns_out && (is_square || needs_.lanes != 0))) {
            return;
        }
        tile.vector = most_rows >= (tile.columns_out ? 2 : 1) * widest ? widest : tile.vector;
        const int64_t segment =
            tile.columns_out ? settings_.segment_bytes.value_or(cpu_segment_bytes) : 0;
        const int64_t wanted = std::max(cpu_least_tile_bytes / row_bytes,
                                        segment / column_bytes(tile.signal, tile.real));
        tile.width = power_below(std::max(std::min(wanted, most_rows / 2), tile.vector));
    }

    bool shape_for_cpu(Tile& tile) const {
        // A lone row gains nothing from wider vectors, which cost more to transpose.
        tile.vector = std::min<int64_t>(device_.vector_bytes, 32) / size_of(tile.real);
        const int64_t row_bytes = tile.padded * value_bytes_;
        widen_for_cpu(tile, row_bytes);
        // AVX-512 has twice the registers.
        const int64_t radix = tile.width > 1 && device_.vector_bytes >= 64 ? 16 : 8;
        tile.schedule.radices = cpu_radices(
            tile.padded, std::clamp<int64_t>(settings_.most_points.value_or(radix), 2, 32),
            tile.width == 1 ? tile.vector : 1);
        tile.schedule.cost =
            static_cast<double>(tile.padded * (std::ssize(tile.schedule.radices) + 1));
        return row_bytes <= settings_.cpu_tile_bytes;
    }

    // NVIDIA's work-items have up to 255 registers; other makers' slow down well before that.
    [[nodiscard]] int64_t default_points(const Tile& tile) const {
        const int64_t roomy = (device_.nvidia_capability != 0 ? 256 : 128) / value_bytes_;
        const int64_t modest = std::min<int64_t>(roomy, 16);
        if (const int64_t length = needs_.ring_length; length != 0) {
            // The passes share a work-group, so they must agree.
            return length <= 1 << 17 && length == power_below(length) ? modest : roomy;
        }
        return tile.padded <= (tile.has_columns() ? 256 : 4096) ? modest : roomy;
    }

    bool shape_for_gpu(Tile& tile) const {
        const int64_t row_bytes = tile.padded * value_bytes_;
        const int64_t room = local_room(device_);
        const int64_t most_rows = std::min(tile_bytes(tile) / row_bytes,
                                           room / (tile.row_capacity() * size_of(tile.real)));
        if (most_rows < 1) {
            return false;
        }
        if (tile.has_columns()) {
            const int64_t roomy_rows =
                std::min(gpu_tile_bytes / (needs_.ring_length != 0 ? 2 : 1), room) / row_bytes;
            const int64_t wanted =
                settings_.segment_bytes
                    ? *settings_.segment_bytes / column_bytes(tile.signal, tile.real)
                    : std::clamp(roomy_rows, least_columns(tile.signal, tile.real),
                                 128 / column_bytes(tile.signal, tile.real));
            tile.width = power_below(
                std::clamp<int64_t>(wanted, 1, std::min(most_rows, device_.max_group_size)));
        }
        const int64_t points = settings_.most_points.value_or(default_points(tile));
        tile.schedule =
            gpu_schedule(tile.padded, {points, device_.max_group_size / tile.width, needs_.lanes},
                         tile.signal.lines);
        if (needs_.mirrored) {
            std::ranges::reverse(tile.schedule.radices);
        }
        if (needs_.lanes == 0) {
            widen(tile,
                  std::max<int64_t>(
                      std::min<int64_t>(room, 48 << 10) / (tile.row_capacity() * value_bytes_), 1));
            choose_staging(tile);
        }
        tile.split = tile.width * tile.row_capacity() * value_bytes_ > room;
        tile.powers = settings_.twiddles == Twiddles::mostly_products;
        return tile.schedule.slots * value_bytes_ <= 512 && tile.items() <= device_.max_group_size;
    }

    // Adds transforms until the work-group has enough work-items, in as nearly whole warps as can
    // be.
    void widen(Tile& tile, int64_t most_rows) const {
        const int64_t lanes = tile.schedule.lanes;
        const int64_t threads =
            std::min(settings_.group_size.value_or(128), device_.max_group_size);
        if (tile.has_columns()) {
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
            return settings_.staging == Staging::automatic
                       ? run < 128
                       : settings_.staging == Staging::through_local_memory;
        };
        // A lone stage has no exchange in which to turn from rows to columns.
        const bool must_turn = radices.size() < 2 && tile.columns_in != tile.columns_out;
        tile.staged_in =
            !radices.empty() && !tile.columns_in && (must_turn || wants(radices.front()));
        tile.staged_out = !radices.empty() && !tile.columns_out &&
                          wants(tile.uses_chirp() ? radices.front() : radices.back());
    }

    TileNeeds needs_;
    const Device& device_;
    Settings settings_;
    int64_t value_bytes_;
};

// A row enters and leaves dealt out to the lanes in turn. An end stage whose butterflies the lanes
// share evenly has it that way, and needs no exchange. A real transform has one at its spectrum's
// end in any case.
void order_for_row(Tile& tile) {
    Factors& radices = tile.schedule.radices;
    const auto is_even = [&](int64_t r) { return tile.padded / r % tile.schedule.lanes == 0; };
    const auto to_front = [&](auto first, auto end) {
        if (const auto found = std::find_if(first, end, is_even); found != end) {
            std::iter_swap(first, found);
        }
    };
    if (radices.size() < 2) {
        return;
    }
    if (tile.signal.kind == Kind::to_real) {
        to_front(radices.rbegin(), radices.rend());
        to_front(radices.begin(), radices.end() - 1);
    } else {
        to_front(radices.begin(), radices.end());
        to_front(radices.rbegin(), radices.rend() - 1);
    }
}

} // namespace

std::optional<Tile> plan_tile(const TileNeeds& needs, const Device& device,
                              const Settings& settings) {
    return Shaper(needs, device, settings).cheapest();
}

std::optional<Tile> plan_row(const Transform& transform, const Device& device, int64_t lanes) {
    // A stored tuning was timed on the transform alone, and says little about a chain.
    Settings settings;
    // A chain is bound by arithmetic, where it pays to save an exchange by wider butterflies.
    // Uneven ones cost a real transform more at its spectrum's end than they save.
    const int64_t points = transform.signal.points();
    if (device.nvidia_capability != 0 && !is_double(transform.real) && points > 256 &&
        points <= 1024 && (points == power_below(points) || !transform.signal.is_paired())) {
        settings.most_points = 32;
    }
    TileNeeds needs{transform.signal, transform.real};
    if (lanes == 0) {
        const auto best = plan_tile(needs, device, settings);
        lanes = best ? best->schedule.lanes : 1;
    }
    needs.lanes = lanes;
    auto tile = plan_tile(needs, device, settings);
    if (tile && tile->vector == 0 && !tile->uses_chirp()) {
        order_for_row(*tile);
    }
    return tile;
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
        ", ", tile.width, tile.has_columns() ? " columns" : " rows", " at a time");
}

} // namespace fft
