// NumPy's .npy: a magic string, a version, a Python dict, and the elements.
#include "file.hpp"
#include "formats.hpp"
#include "npy_header.hpp"

#include <cmath>
#include <cstring>

namespace clweave::io {
namespace {

float widen_half(uint16_t half) {
    const uint32_t sign = (half & 0x8000U) << 16;
    const uint32_t rest = (half & 0x7fffU) << 13;
    const bool is_finite = (half & 0x7c00U) != 0x7c00U;
    // The exponents' biases differ by 127 - 15; multiplying also normalises a subnormal.
    const uint32_t size = is_finite ? std::bit_cast<uint32_t>(std::bit_cast<float>(rest) * 0x1p112F)
                                    : rest | 0x7f800000U;
    return std::bit_cast<float>(sign | size);
}

/// In place, so from the end.
void widen_halves(std::byte* data, int64_t count) {
    for (int64_t k = count; k-- > 0;) {
        uint16_t half = 0;
        std::memcpy(&half, data + k * sizeof half, sizeof half);
        const float value = widen_half(half);
        std::memcpy(data + k * sizeof value, &value, sizeof value);
    }
}

Shape reversed(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

class NpyReader {
  public:
    explicit NpyReader(const FormatFile& file)
        : file_(File::for_reading(file.path, file.name)),
          header_(read_npy_header(file_)), packed_{header_.bytes,
                                                   header_.fortran_order ? reversed(header_.shape)
                                                                         : header_.shape,
                                                   header_.item_bytes} {
        const int64_t spare = file_.size() - packed_.end();
        if (spare < 0) {
            throw bad_file(file.name, "is cut off: ", contents().type, " needs ", packed_.end(),
                           " bytes, but it has ", file_.size(), "; copy or save it again");
        }
        if (spare > 0) {
            file.stage.warn("'", file.name, "' has ", spare,
                            " bytes after its array; they are not read");
        }
    }

    [[nodiscard]] Contents contents() const { return {{header_.dtype, header_.shape}}; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (header_.fortran_order && region.shape.size() > 1) {
            read_transposed(region, region, data);
        } else {
            packed_.read(file_, region, data);
        }
        decode(data, region.count());
        return std::nullopt;
    }

  private:
    /// Halves `tile` along the axis that the file stores slowest, until it fits the cache.
    void read_transposed(const Region& region, const Region& tile, std::byte* data) {
        constexpr int64_t tile_bytes = 1 << 22;
        if (tile.count() * packed_.item_bytes <= tile_bytes) {
            scratch_.resize(tile.count() * packed_.item_bytes);
            packed_.read(file_, {reversed(tile.start), reversed(tile.shape)}, scratch_.data());
            scatter(region, tile, 0, scratch_.data(), packed_.item_bytes, 0, data);
            return;
        }
        size_t axis = tile.shape.size() - 1;
        while (tile.shape[axis] == 1) {
            --axis;
        }
        Region half = tile;
        half.shape[axis] /= 2;
        read_transposed(region, half, data);
        half.start[axis] += half.shape[axis];
        half.shape[axis] = tile.shape[axis] - half.shape[axis];
        read_transposed(region, half, data);
    }

    void scatter(const Region& region, const Region& tile, size_t axis, const std::byte* from,
                 int64_t stride, int64_t outer, std::byte* data) const {
        const int64_t first = outer * region.shape[axis] + tile.start[axis] - region.start[axis];
        for (int64_t k = 0; k < tile.shape[axis] && !scratch_.empty(); ++k, from += stride) {
            if (axis + 1 < tile.shape.size()) {
                scatter(region, tile, axis + 1, from, stride * tile.shape[axis], first + k, data);
            } else {
                std::memcpy(data + (first + k) * packed_.item_bytes, from, packed_.item_bytes);
            }
        }
    }

    void decode(std::byte* data, int64_t count) const {
        if (header_.big_endian) {
            const int64_t word = header_.item_bytes / (is_complex(header_.dtype) ? 2 : 1);
            for (int64_t at = 0; at < count * header_.item_bytes; at += word) {
                std::reverse(data + at, data + at + word);
            }
        }
        if (header_.item_bytes < size_of(header_.dtype)) {
            widen_halves(data, count);
        }
        if (header_.dtype == Dtype::boolean) {
            normalize_bools(data, count);
        }
    }

    File file_;
    NpyHeader header_;
    Packed packed_;
    std::vector<std::byte> scratch_;
};

class NpyWriter : public Sink {
  public:
    static void check(const FormatFile& file) { require_one_input(file); }

    explicit NpyWriter(const FormatFile& file) : file_(File::for_writing(file.path, file.name)) {
        const ArrayType& type = file.stage.input();
        const std::string header = make_npy_header(type);
        file_.write(0, header);
        packed_ = {std::ssize(header), type.shape, size_of(type.dtype)};
    }

    void write(const std::vector<Block>& inputs) override { packed_.write(file_, inputs[0]); }
    void finish() override { file_.close(); }

  private:
    File file_;
    Packed packed_;
};

} // namespace

const clw_format npy_format =
    with_writer<NpyWriter>(with_reader<NpyReader>(make_format("npy", "npy")));

} // namespace clweave::io
