// NumPy's .npy: a magic string, a version, a Python dict, and the elements. An .npz is a zip of
// them.
#include "../archive/archive.hpp"
#include "../common/body.hpp"
#include "../common/formats.hpp"
#include "../common/numbers.hpp"
#include "../common/packed.hpp"
#include "header.hpp"

#include <clweave/sdk/float16.hpp>

#include <cstring>

namespace clweave::io {
namespace {

/// In place, so from the end.
void widen_halves(std::byte* data, int64_t count) {
    for (int64_t k = count; k-- > 0;) {
        uint16_t half = 0;
        std::memcpy(&half, data + k * sizeof half, sizeof half);
        const float value = widen_float16(half);
        std::memcpy(data + k * sizeof value, &value, sizeof value);
    }
}

/// The array of an npy file, wherever that lies.
class NpyArray {
  public:
    NpyArray(const Stage& stage, const std::string& name, int64_t offset, int64_t size,
             const PeekStart& peek)
        : header_(read_npy_header(name, size, peek)), packed_{offset + header_.bytes, header_.shape,
                                                              size_of(header_.dtype),
                                                              header_.fortran_order},
          dtype_(dtype_as_read(stage, name, header_.dtype)), spare_(offset + size - packed_.end()) {
        if (spare_ < 0) {
            throw bad_file(name, "is cut off: ", contents().type, " needs ", size - spare_,
                           " bytes, but it has ", size, "; copy or save it again");
        }
    }

    /// The bytes after the array.
    [[nodiscard]] int64_t spare() const { return spare_; }

    [[nodiscard]] Contents contents(Access access = Access::any) const {
        return {.type = {dtype_, header_.shape}, .access = access, .order = packed_.order()};
    }

    void read(const File& file, const Region& region, std::byte* data) const {
        const int64_t count = region.count();
        packed_.read(file, region, data);
        if (header_.big_endian) {
            swap_bytes(data, count * size_of(header_.dtype), size_of(real_of(header_.dtype)));
        }
        if (dtype_ != header_.dtype) {
            widen_halves(data, count);
        }
        if (header_.dtype == Dtype::boolean) {
            normalize_bools(data, count);
        }
    }

  private:
    NpyHeader header_;
    Packed packed_;
    Dtype dtype_;
    int64_t spare_;
};

class NpyReader {
  public:
    explicit NpyReader(const FormatFile& source)
        : file_(File::for_reading(source.path, source.name)),
          array_(source.stage, source.name, 0, file_.size(),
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
          array_(source.stage, cat(source.name, '/', printable(member_.name)),
                 member_.offset.value_or(0), member_.bytes,
                 [&](int64_t bytes) { return archive_.peek(member_, bytes); }),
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
    return {with_writer<NpyWriter>(with_reader<NpyReader>(
                make_format("npy", "npy", "", "", CLW_FORMAT_LIVE | CLW_FORMAT_FLOAT16))),
            with_reader<NpzReader>(
                make_format("npz", "npz", "dataset", "", CLW_FORMAT_YIELDS | CLW_FORMAT_FLOAT16))};
}

} // namespace clweave::io
