// NumPy's .npy: a magic string, a version, a Python dict, and the elements. An .npz is a zip of
// them.
#include "../archive/archive.hpp"
#include "../common/body.hpp"
#include "../common/formats.hpp"
#include "../common/sample_code.hpp"
#include "header.hpp"

#include <clweave/sdk/float16.hpp>

namespace clweave::io {
namespace {

class NpyReader {
  public:
    explicit NpyReader(const FormatFile& source) : NpyReader(source, {source.path, source.name}) {
        if (spare() > 0) {
            source.stage.warn("'", source.name, "' has ", spare(),
                              " bytes after its array; they are not read");
        }
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        entry_.read(packed_, region, data);
        code_.decode(data, region.count(), contents_.type.dtype);
        return std::nullopt;
    }

  protected:
    NpyReader(const FormatFile& source, Entry entry) : entry_(std::move(entry)) {
        const int64_t size = entry_.member().bytes;
        const NpyHeader header =
            read_npy_header(entry_.name(), size, [&](int64_t bytes) { return entry_.peek(bytes); });
        packed_ = {header.bytes, header.shape, size_of(header.dtype), header.fortran_order};
        code_ = SampleCode::of(header.dtype, header.big_endian);
        contents_.type = {dtype_as_read(source.stage, entry_.name(), header.dtype), header.shape};
        contents_.access = entry_.access(source);
        contents_.order = packed_.order();
        if (spare() < 0) {
            throw bad_file(entry_.name(), "is cut off: ", contents_.type, " needs ", packed_.end(),
                           " bytes, but it has ", size, "; copy or save it again");
        }
    }

    /// The bytes after the array.
    [[nodiscard]] int64_t spare() const { return entry_.member().bytes - packed_.end(); }

    Entry entry_;

  private:
    Packed packed_;
    SampleCode code_;
    Contents contents_;
};

struct NpzReader : NpyReader {
    explicit NpzReader(const FormatFile& source)
        : NpyReader(source, Archive(source).choose(source, ".npy")) {
        if (spare() > 0) {
            throw bad_file(entry_.name(), "is damaged: it has ", spare(), " bytes more than the ",
                           contents().type, " that its header states");
        }
    }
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
    return {with_writer<NpyWriter>(with_reader<NpyReader>(make_format(
                "npy", "npy", "", "", CLW_FORMAT_LIVE | CLW_FORMAT_FLOAT16 | CLW_FORMAT_PACKED))),
            with_reader<NpzReader>(
                make_format("npz", "npz", "dataset", "", CLW_FORMAT_YIELDS | CLW_FORMAT_FLOAT16))};
}

} // namespace clweave::io
