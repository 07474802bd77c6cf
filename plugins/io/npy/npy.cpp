// NumPy's .npy: a magic string, a version, a Python dict, and the elements.
#include "../common/formats.hpp"
#include "../common/packed.hpp"
#include "header.hpp"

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

class NpyReader {
  public:
    explicit NpyReader(const FormatFile& file)
        : file_(File::for_reading(file.path, file.name)),
          header_(read_npy_header(file_)), packed_{header_.bytes, header_.shape, header_.item_bytes,
                                                   header_.fortran_order} {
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

    [[nodiscard]] Contents contents() const {
        return {.type = {header_.dtype, header_.shape}, .order = packed_.order()};
    }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        packed_.read(file_, region, data);
        decode(data, region.count());
        return std::nullopt;
    }

  private:
    void decode(std::byte* data, int64_t count) const {
        if (header_.big_endian) {
            swap_bytes(data, count * header_.item_bytes,
                       header_.item_bytes / (is_complex(header_.dtype) ? 2 : 1));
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
};

struct NpyWriter : PackedWriter {
    explicit NpyWriter(const FormatFile& file)
        : PackedWriter(file, make_npy_header(file.stage.input())) {}
};

} // namespace

const clw_format npy_format =
    with_writer<NpyWriter>(with_reader<NpyReader>(make_format("npy", "npy")));

} // namespace clweave::io
