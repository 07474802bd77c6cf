// NumPy's .npy: a magic string, a version, a Python dict, and the elements. An .npz is a zip of
// them.
#include "../archive/archive.hpp"
#include "../common/body.hpp"
#include "../common/formats.hpp"
#include "../common/numbers.hpp"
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

/// The array of an npy file, wherever that lies.
class NpyArray {
  public:
    NpyArray(const std::string& name, int64_t offset, int64_t size, const PeekStart& peek)
        : header_(read_npy_header(name, size, peek)), packed_{offset + header_.bytes, header_.shape,
                                                              header_.item_bytes,
                                                              header_.fortran_order},
          spare_(offset + size - packed_.end()) {
        if (spare_ < 0) {
            throw bad_file(name, "is cut off: ", contents().type, " needs ", size - spare_,
                           " bytes, but it has ", size, "; copy or save it again");
        }
    }

    /// The bytes after the array.
    [[nodiscard]] int64_t spare() const { return spare_; }

    [[nodiscard]] Contents contents(Access access = Access::any) const {
        return {.type = {header_.dtype, header_.shape}, .access = access, .order = packed_.order()};
    }

    void read(const File& file, const Region& region, std::byte* data) const {
        const int64_t count = region.count();
        packed_.read(file, region, data);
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

  private:
    NpyHeader header_;
    Packed packed_;
    int64_t spare_;
};

class NpyReader {
  public:
    explicit NpyReader(const FormatFile& source)
        : file_(File::for_reading(source.path, source.name)),
          array_(source.name, 0, file_.size(),
                 [&](int64_t bytes) { return file_.peek(0, bytes); }) {
        if (array_.spare() > 0) {
            source.stage.warn("'", source.name, "' has ", array_.spare(),
                              " bytes after its array; they are not read");
        }
    }

    [[nodiscard]] Contents contents() const { return array_.contents(); }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        array_.read(file_, region, data);
        return std::nullopt;
    }

  private:
    File file_;
    NpyArray array_;
};

class NpzReader {
  public:
    explicit NpzReader(const FormatFile& source)
        : archive_(source), member_(archive_.choose(source, ".npy")),
          array_(cat(source.name, '/', printable(member_.name)), member_.offset.value_or(0),
                 member_.bytes, [&](int64_t bytes) { return archive_.peek(member_, bytes); }),
          access_(access_when_unpacked(source)) {
        if (array_.spare() > 0) {
            throw bad_file(source.name, "is damaged: ", in_quotes(member_.name), " has ",
                           array_.spare(), " bytes more than the ", contents().type,
                           " that its header states");
        }
    }

    [[nodiscard]] Contents contents() const { return array_.contents(access_); }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        array_.read(archive_.unpacked(member_), region, data);
        return std::nullopt;
    }

  private:
    Archive archive_;
    Member member_;
    NpyArray array_;
    Access access_;
};

/// Has room for any number of rows.
Body::Header growing_header(ArrayType type) {
    const int64_t row_bytes = element_count(type.shape, 1) * size_of(type.dtype);
    const int64_t rows = std::exchange(type.shape[0], INT64_MAX);
    return [=, room = make_npy_header(type).size()](int64_t bytes) mutable {
        type.shape[0] = bytes == unknown ? unknown
                        : row_bytes == 0 ? std::max<int64_t>(rows, 0)
                                         : bytes / row_bytes;
        return make_npy_header(type, room);
    };
}

struct NpyWriter : PackedWriter {
    explicit NpyWriter(const FormatFile& file)
        : PackedWriter(
              file, file.is_live && file.stage.input().rank() > 0
                        ? growing_header(file.stage.input())
                        : [x = file.stage.input()](int64_t) { return make_npy_header(x); }) {}
};

} // namespace

Formats npy_formats() {
    return {with_writer<NpyWriter>(
                with_reader<NpyReader>(make_format("npy", "npy", "", "", CLW_FORMAT_LIVE))),
            with_reader<NpzReader>(make_format("npz", "npz", "dataset", "", CLW_FORMAT_YIELDS))};
}

} // namespace clweave::io
