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

template <bool is_zipped> class NpyReader {
  public:
    explicit NpyReader(const FormatFile& source)
        : entry_(is_zipped ? Archive(source).choose(source, ".npy")
                           : Entry(source.path, source.name)) {
        const std::string& name = entry_.name();
        const int64_t size = entry_.member().bytes;
        header_ = read_npy_header(name, size, [&](int64_t bytes) { return entry_.peek(bytes); });
        contents_.type = {dtype_as_read(source.stage, name, header_.dtype), header_.shape};
        contents_.access = entry_.access(source);
        contents_.order = header_.order();
        const int64_t spare = size - header_.end();
        if (spare < 0) {
            throw bad_file(name, "is cut off: ", contents_.type, " needs ", header_.end(),
                           " bytes, but it has ", size, "; copy or save it again");
        }
        if (spare > 0 && is_zipped) {
            throw bad_file(name, "is damaged: it has ", spare, " bytes more than the ",
                           contents_.type, " that its header states");
        }
        if (spare > 0) {
            source.stage.warn("'", source.name, "' has ", spare,
                              " bytes after its array; they are not read");
        }
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        entry_.read(header_, region, data);
        SampleCode::of(header_.dtype, header_.big_endian)
            .decode(data, region.count(), contents_.type.dtype);
        return std::nullopt;
    }

  private:
    Entry entry_;
    NpyHeader header_;
    Contents contents_;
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
    return {with_writer<NpyWriter>(with_reader<NpyReader<false>>(make_format(
                "npy", "npy", "", "", CLW_FORMAT_LIVE | CLW_FORMAT_FLOAT16 | CLW_FORMAT_PACKED))),
            with_reader<NpyReader<true>>(
                make_format("npz", "npz", "dataset", "", CLW_FORMAT_YIELDS | CLW_FORMAT_FLOAT16))};
}

} // namespace clweave::io
