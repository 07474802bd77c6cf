// How a transform is factorised and laid out on a device. No code is generated here.
#pragma once

#include "factors.hpp"
#include "settings.hpp"

namespace fft {

/// Transforms that one work-group does on chip.
struct Tile {
    Signal signal;
    Dtype real = Dtype::float32;
    int64_t padded =
        1; ///< the length that the radices multiply to; longer under Bluestein's method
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

    [[nodiscard]] bool uses_chirp() const { return padded != signal.points(); }
    [[nodiscard]] int64_t items() const { return vector != 0 ? 1 : schedule.lanes * width; }

    /// Of local memory, the most values that a row may take, padding included.
    [[nodiscard]] int64_t row_capacity() const { return padded + padded / 8 + 18; }
    [[nodiscard]] int64_t value_bytes() const { return size_of(real) * (split ? 1 : 2); }
};

/// Two passes in one launch; see kernels/fft/two_passes.cl.
struct Ring {
    int64_t block_slabs = 0;
    int64_t tiles = 0;
    int64_t lag = 0;
    int64_t blocks = 0;
    bool uses_ptx = false;
    bool discards = false; ///< rows that were read are dropped from the cache, not written back
};

struct Plan {
    std::vector<Tile> passes;

    int64_t slab = 0;          ///< complex values between the passes, for each outer slab
    int64_t scratch_slabs = 0; ///< how many of the outer slabs are between passes at once
    std::optional<Ring> ring;
};

/// Under the device's stored tuning.
Settings settings_for(const Transform& transform, const Device& device);

/// Nullopt where only an expansion helps: a length too long for the chip that has a large prime
/// factor, or is odd and goes to real.
std::optional<Plan> make_plan(const Transform& transform, const Device& device,
                              const Settings& settings);

/// One row on `lanes` work-items, or on as many as is best if that is 0.
std::optional<Tile> plan_row(const Transform& transform, const Device& device, int64_t lanes);

/// "1024 = 32 x 32 on 32 work-items, 4 at a time"
std::string describe(const Tile& tile);

} // namespace fft
