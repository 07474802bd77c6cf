#include "packed.hpp"

#include <cstring>

namespace clweave::io {
namespace {

Shape reversed(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

/// Calls `visit` with the size as a constant, so that copying an element is one instruction.
template <class Visit> void with_size(int64_t bytes, const Visit& visit) {
    // clang-format off
    switch (bytes) {
    case 1: return visit(std::integral_constant<int64_t, 1>{});
    case 2: return visit(std::integral_constant<int64_t, 2>{});
    case 4: return visit(std::integral_constant<int64_t, 4>{});
    case 8: return visit(std::integral_constant<int64_t, 8>{});
    default: return visit(std::integral_constant<int64_t, 16>{});
    }
    // clang-format on
}

struct Transposer {
    const ReadTile& read_tile;
    int64_t item_bytes;
    const Region& region;
    std::byte* data;
    std::vector<std::byte> scratch;

    /// Halves `tile` along the axis that the file stores slowest, until it fits.
    void read(const Region& tile) {
        constexpr int64_t tile_bytes = 1 << 22;
        if (tile.count() * item_bytes <= tile_bytes) {
            scratch.resize(tile.count() * item_bytes);
            read_tile(tile, scratch.data());
            scatter(tile, 0, scratch.data(), item_bytes, 0);
            return;
        }
        size_t axis = tile.shape.size() - 1;
        while (tile.shape[axis] == 1) {
            --axis;
        }
        Region half = tile;
        half.shape[axis] /= 2;
        read(half);
        half.start[axis] += half.shape[axis];
        half.shape[axis] = tile.shape[axis] - half.shape[axis];
        read(half);
    }

    void scatter(const Region& tile, size_t axis, const std::byte* from, int64_t stride,
                 int64_t outer) const {
        const int64_t first = outer * region.shape[axis] + tile.start[axis] - region.start[axis];
        const int64_t count = tile.shape[axis];
        if (axis + 1 < tile.shape.size()) {
            for (int64_t k = 0; k < count; ++k) {
                scatter(tile, axis + 1, from + k * stride, stride * count, first + k);
            }
            return;
        }
        with_size(item_bytes, [=, to = data](auto size) {
            for (int64_t k = 0; k < count; ++k) {
                std::memcpy(to + (first + k) * size, from + k * stride, size);
            }
        });
    }
};

} // namespace

void read_column_major(const Region& region, int64_t item_bytes, std::byte* data,
                       const ReadTile& read_tile) {
    Transposer{read_tile, item_bytes, region, data, {}}.read(region);
}

void Packed::read(const File& file, const Region& region, std::byte* data) const {
    read([&](int64_t from, std::byte* to, int64_t bytes) { file.read(from, to, bytes); }, region,
         data);
}

void Packed::read(const ReadBytes& read_bytes, const Region& region, std::byte* data) const {
    if (is_transposed && shape.size() > 1 && region.count() > 0) {
        const Packed stored{offset, reversed(shape), item_bytes};
        read_column_major(region, item_bytes, data, [&](const Region& tile, std::byte* to) {
            stored.read(read_bytes, {reversed(tile.start), reversed(tile.shape)}, to);
        });
        return;
    }
    // A system call costs about as much as copying some kilobytes, so short runs share one.
    constexpr int64_t short_run = 512;
    constexpr int64_t window_bytes = 8192;
    const int64_t total = region.count();
    std::vector<std::byte> window;
    int64_t window_start = 0;
    for_each_run(region, shape, [&](int64_t index, int64_t done, int64_t count) {
        const int64_t from = offset + index * item_bytes;
        const int64_t bytes = count * item_bytes;
        if (bytes > short_run || count == total) {
            read_bytes(from, data + done * item_bytes, bytes);
            return;
        }
        if (from + bytes > window_start + std::ssize(window)) {
            window_start = from;
            window.resize(std::min(window_bytes, end() - from));
            read_bytes(from, window.data(), std::ssize(window));
        }
        std::memcpy(data + done * item_bytes, &window[from - window_start], bytes);
    });
}

void swap_bytes(std::byte* data, int64_t bytes, int64_t word) {
    with_size(word, [=](auto size) {
        for (int64_t at = 0; at < bytes; at += size) {
            std::reverse(data + at, data + at + size);
        }
    });
}

void normalize_bools(std::byte* data, int64_t count) {
    std::transform(data, data + count, data,
                   [](std::byte value) { return std::min(value, std::byte{1}); });
}

} // namespace clweave::io
