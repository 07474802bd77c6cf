// Regions of an array whose elements lie side by side in a file.
#pragma once

#include "file.hpp"
#include "formats.hpp"

#include <functional>

namespace clweave::io {

using ReadBytes = std::function<void(int64_t offset, std::byte* data, int64_t bytes)>;
using ReadTile = std::function<void(const Region& tile, std::byte* data)>;

/// Fills a region through tiles that fit the cache, in each of which the first axis varies fastest.
void read_column_major(const Region& region, int64_t item_bytes, std::byte* data,
                       const ReadTile& read_tile);

struct Packed {
    int64_t offset = 0;
    Shape shape;
    int64_t item_bytes = 1;
    bool is_transposed = false; ///< the first axis varies fastest

    [[nodiscard]] int64_t end() const { return offset + element_count(shape) * item_bytes; }
    [[nodiscard]] AxisOrder order() const {
        return is_transposed ? column_major(shape.size()) : AxisOrder();
    }
    /// A region that is contiguous in the file takes one call, straight into `data`.
    void read(const File& file, const Region& region, std::byte* data) const;
    void read(const ReadBytes& read_bytes, const Region& region, std::byte* data) const;
};

/// Reverses each word of 1, 2, 4 or 8 bytes.
void swap_bytes(std::byte* data, int64_t bytes, int64_t word);

/// Kernels count on a bool being 0 or 1, where a file may have any other byte for true.
void normalize_bools(std::byte* data, int64_t count);

} // namespace clweave::io
