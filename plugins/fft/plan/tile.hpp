// How the transforms of one work-group are laid out on chip. No code is generated here.
#pragma once

#include "plan/factors.hpp"
#include "plan/settings.hpp"

#include <clweave/sdk/lines.hpp>

namespace fft {

/// Transforms that one work-group does on chip.
struct Tile {
    Signal signal;
    Dtype real = Dtype::float32;
    int64_t padded = 1; ///< the product of the radices; longer under Bluestein's method
    Schedule schedule;
    int64_t width = 1;       ///< transforms side by side
    int64_t vector = 0;      ///< numbers in a CPU's vector; 0 on a GPU
    bool columns_in = false; ///< neighbouring transforms, not elements, are neighbours in memory
    bool columns_out = false;
    bool staged_in = false; ///< rows are copied whole through local memory
    bool staged_out = false;
    bool split = false;  ///< real and imaginary parts are exchanged in turn
    bool powers = false; ///< most twiddles are products of others
    int64_t twist = 0;   ///< the length whose twiddles follow, before the next pass; or 0
    int64_t columns = 0; ///< transforms in each outer slab
    LineOrder order;     ///< in which a lone tile takes the array's transforms
    bool relays = false; ///< the results pass through RELAY, and are transformed once more

    [[nodiscard]] bool has_columns() const { return columns_in || columns_out; }
    [[nodiscard]] bool uses_chirp() const { return padded != signal.points(); }
    [[nodiscard]] int64_t items() const { return vector != 0 ? 1 : schedule.lanes * width; }

    /// Of local memory, the most values that a row may take, padding included.
    [[nodiscard]] int64_t row_capacity() const { return padded + padded / 8 + 18; }
    [[nodiscard]] int64_t value_bytes() const { return size_of(real) * (split ? 1 : 2); }
};

/// What a tile has to suit, beside the device.
struct TileNeeds {
    Signal signal;
    Dtype real = Dtype::float32;
    bool columns_in = false;
    bool columns_out = false;
    int64_t ring_length = 0; ///< of the whole transform, if this is a pass meant for a ring
    int64_t lanes = 0;       ///< if the work-items of a row are fixed
    bool mirrored = false;   ///< the radices go in the opposite order
};

/// Nullopt if one transform does not fit on chip.
std::optional<Tile> plan_tile(const TileNeeds& needs, const Device& device,
                              const Settings& settings);

/// One row on `lanes` work-items, or on as many as is best if that is 0.
std::optional<Tile> plan_row(const Transform& transform, const Device& device, int64_t lanes);

/// "1024 = 32 x 32 on 32 work-items, 4 at a time"
std::string describe(const Tile& tile);

/// Of one element of a column, on the side of memory where it is smaller.
inline int64_t column_bytes(const Signal& signal, Dtype real) {
    return size_of(real) * (signal.kind == Kind::complex ? 2 : 1);
}

/// Memory moves in sectors of 32 bytes.
inline int64_t least_columns(const Signal& signal, Dtype real) {
    return 32 / column_bytes(signal, real);
}

/// The local memory that a tile may take.
inline int64_t local_room(const Device& device) { return device.local_bytes - 64; }

} // namespace fft
