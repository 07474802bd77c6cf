// A tile's values in the work-items' registers, and their moves through local memory.
#pragma once

#include "emit/banks.hpp"
#include "emit/tile_code.hpp"

namespace fft {

/// Which element of which row each slot of a work-item holds; see gpu_slots.cl and gpu_linear.cl.
struct Layout {
    int64_t radix = 1;
    int64_t butterflies = 1;
    bool across = false; ///< neighbouring work-items have neighbouring rows
    bool linear = false;

    [[nodiscard]] int64_t length() const { return radix * butterflies; }
    [[nodiscard]] const char* map() const { return across ? "across" : "along"; }
};

/// Writes statements into a TileCode, and knows which array holds the values now.
class Registers {
  public:
    Registers(const Tile& tile, TileCode& code) : tile_(tile), code_(code) {}

    /// Starts a new array of zeros, and returns its name.
    std::string start(const Layout& next);

    /// Runs `statement` for each slot j that holds an element k below `length`.
    void each(int64_t length, const std::string& statement);

    /// Brings the first `length` elements into another layout, by renaming where that will do.
    void move(const Layout& next, int64_t length);

    /// Writes `count` elements to local memory, and reads `length` in the next layout: for each of
    /// `indices`, which are expressions of k, into an array of its own. Returns their names.
    std::vector<std::string> gather(int64_t count, const Layout& next, int64_t length,
                                    const std::vector<std::string>& indices);

    /// Whether `in_pairs` can lead to this layout.
    [[nodiscard]] bool can_pair(const Layout& next) const;

    /// Takes `count` elements to `length`. `statement` changes `low` and `high`, which are elements
    /// k and half - k, where an element `count` is element 0. Only the high ones leave their lanes.
    void in_pairs(int64_t half, int64_t count, const Layout& next, int64_t length,
                  const std::string& statement);

    /// Takes a stage's outputs, which join transforms of `span` points, to the next stage's inputs.
    void exchange(int64_t span, const Layout& next);

    /// Takes the elements of so many interleaved lines to one line after another.
    void transpose(int64_t lines, const Layout& next);

    [[nodiscard]] int64_t slots(const Layout& of) const {
        return ceil_div(of.butterflies, tile_.schedule.lanes) * of.radix;
    }

    Layout layout;
    std::string name;

  private:
    /// Whether a lane has every element whose index is the lane's modulo the count of lanes.
    [[nodiscard]] bool is_striped(const Layout& of) const {
        return !of.linear && (of.radix == 1 || of.butterflies % tile_.schedule.lanes == 0);
    }
    [[nodiscard]] FirstAccess first_access(const Layout& of) const;
    std::vector<std::string> through_memory(int64_t count, const std::string& written,
                                            const Layout& next, int64_t length,
                                            const std::vector<std::string>& read, int64_t stride);

    const Tile& tile_;
    TileCode& code_;
    int arrays_ = 0;
};

} // namespace fft
