#include "convolve/direct_tile.hpp"

#include "plan/tile.hpp"

namespace fft {
namespace {

constexpr int64_t most_channels = 8;
constexpr int64_t most_taps_along = 32;

// The terms are summed in the taps' own order, so a part with several rows has all the columns.
DirectTile with_tap_parts(const Planes& planes) {
    DirectTile tile;
    tile.tap_columns = std::min(planes.columns().taps, most_taps_along);
    tile.tap_rows =
        planes.columns().taps > most_taps_along ? 1 : std::min(planes.rows().taps, most_taps_along);
    return tile;
}

// The tile and its sums stay in the first-level cache, or for long columns of taps in the second.
DirectTile cpu_tile(const Planes& planes, Dtype result) {
    DirectTile tile = with_tap_parts(planes);
    const bool is_flat = tile.tap_rows == 1;
    tile.rows = is_flat ? 1 : 16;
    tile.columns = (is_flat ? 8192 : 1024) / size_of(result) / power_above(planes.channels);
    return tile;
}

// Each work-item reads on from where the one before it started a run ago. With an odd run, and rows
// that go on in the bank where the runs of the row before ended, no two meet in a bank.
void set_pitch(DirectTile& tile, int64_t channels) {
    constexpr int64_t banks = 32;
    const int64_t halo = (tile.tap_columns - 1) * channels;
    tile.pitch = tile.columns * channels + ceil_div(halo, banks) * banks;
}

bool shrink(DirectTile& tile) {
    for (int64_t* size : {&tile.teams, tile.rows > tile.tap_rows ? &tile.rows : &tile.tap_rows}) {
        if (*size > 1) {
            *size /= 2;
            return true;
        }
    }
    const int64_t runs = tile.columns / tile.run;
    tile.columns = std::max<int64_t>(runs / 2, 1) * tile.run;
    return runs > 1;
}

DirectTile gpu_tile(const Planes& planes, Dtype result, const Device& device) {
    const int64_t channels = planes.channels;
    const int64_t items = std::min<int64_t>(256, device.max_group_size);
    DirectTile tile = with_tap_parts(planes);
    const bool is_flat = tile.tap_rows == 1;
    // Few short rows may waste work-items, and so share the program of long ones.
    const bool is_narrow = planes.columns().count <= (is_flat ? 96 : 48) &&
                           element_count(shape_of(planes.axes, &Overlap::count)) > 1 << 16;
    const int64_t wide_runs = is_flat ? std::max<int64_t>(32 / channels, 8) : 8;
    const int64_t runs =
        std::min(is_narrow ? 2 : wide_runs, std::max<int64_t>(items / channels, 1));
    tile.run = size_of(result) == 4 ? (is_flat ? 11 : 15) : (size_of(result) == 8 ? 7 : 5);
    tile.columns = runs * tile.run;
    (is_flat ? tile.teams : tile.rows) = std::max<int64_t>(items / (runs * channels), 1);
    const int64_t room = std::min<int64_t>(local_room(device), 44 << 10) / size_of(result);
    do {
        set_pitch(tile, channels);
    } while (tile.local_elements() > room && shrink(tile));
    return tile;
}

} // namespace

Planes planes_of(const Overlaps& overlaps) {
    Planes planes{merged(overlaps)};
    Overlaps& axes = planes.axes;
    if (axes.size() > 1 && axes.back().role == Overlap::Role::plain &&
        axes.back().count <= most_channels) {
        planes.channels = axes.back().count;
        axes.pop_back();
    }
    // All of a tile has the same taps.
    if (axes.back().role == Overlap::Role::broadcast) {
        axes.emplace_back();
    }
    if (axes.size() == 1 || axes[axes.size() - 2].role == Overlap::Role::broadcast) {
        axes.insert(axes.end() - 1, Overlap{});
    }
    return planes;
}

DirectTile direct_tile(const Planes& planes, Dtype result, const Device& device) {
    return device.kind == CLW_DEVICE_CPU ? cpu_tile(planes, result)
                                         : gpu_tile(planes, result, device);
}

} // namespace fft
