// Computing a part of a window's results, as chunks of that window.
#pragma once

#include "run/interpreter.hpp"
#include "stream/window.hpp"

namespace clweave {

/// A chunk has the bits of the whole, so a row's bits do not depend on the block that computes it.
class WindowTiles {
  public:
    /// The results have one shape, and the stream is on `axis`. The planning must outlive this.
    WindowTiles(Window whole, size_t axis, const Planning& planning);

    [[nodiscard]] int64_t rows() const { return shape_[axis_]; }

    /// Plans tiles of so many rows. Throws if no part of one fits in the device's memory.
    const std::shared_ptr<const Schedule>& schedule(int64_t tile);

    /// Where the results should lie.
    enum class Place {
        device,
        host,
        passing ///< on the host, perhaps in a device's own memory, so they must be dropped soon
    };

    /// Runs the tiles that hold these rows, and returns arrays that have those tiles.
    Arrays run(RunState& run, Arrays inputs, Rows wanted, int64_t tile, Place place);

    const Window window;

  private:
    const Planning& planning_;
    size_t axis_;
    Shape shape_;
    Graph expanded_;
    std::map<int64_t, std::shared_ptr<const Schedule>> schedules_;
};

} // namespace clweave
