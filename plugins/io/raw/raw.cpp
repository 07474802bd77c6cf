#include "raw.hpp"

#include "../common/formats.hpp"

namespace clweave::io {
namespace {

/// The option `shape`, in which -1 is `unknown`.
Shape declared_shape(const FormatFile& file) {
    Shape shape = file.stage.has("shape") ? file.stage.integers("shape") : Shape{unknown};
    const auto has = [&](int64_t length) { return std::ranges::count(shape, length); };
    const auto negatives = std::ranges::count_if(shape, [](int64_t n) { return n < 0; });
    if (negatives != has(unknown) || negatives > 1 || (negatives == 1 && has(0) > 0)) {
        throw invalid("the shape [", join(shape),
                      "] is not usable; give lengths, or one -1 among positive lengths")
            .at("shape");
    }
    if (file.is_stream && (shape.empty() || shape.front() != unknown)) {
        throw invalid("the length of a stream is unknown; begin 'shape' with -1").at("shape");
    }
    return shape;
}

/// [-1, 2] is channels side by side, where [-1, 1024] is more likely blocks of one signal.
int32_t sample_axis_of(const Shape& shape) {
    constexpr int64_t few_channels = 8;
    const auto free = std::ranges::find(shape, unknown);
    const bool has_channels = shape.end() - free == 2 && shape.back() <= few_channels;
    return has_channels ? static_cast<int32_t>(free - shape.begin()) : -1;
}

Dtype declared_dtype(const FormatFile& file) {
    if (!file.stage.has("dtype")) {
        throw bad_file(file.name,
                       "is raw, so it does not tell its type; set 'dtype', such as int16");
    }
    return file.stage.dtype("dtype");
}

class RawReader {
  public:
    explicit RawReader(const FormatFile& file) : elements_(file, declared_dtype(file)) {}

    [[nodiscard]] Contents contents() const {
        return {elements_.type(), elements_.access(), elements_.sample_axis()};
    }
    std::optional<int64_t> read(const Region& region, std::byte* data) {
        return elements_.read(region, data);
    }

  private:
    RawElements elements_;
};

} // namespace

RawElements::RawElements(const FormatFile& file, Dtype dtype)
    : source_(file), type_(dtype, declared_shape(file)), sample_axis_(sample_axis_of(type_.shape)),
      offset_(file.stage.has("offset") ? file.stage.integer("offset") : 0) {
    if (!file.is_stream) {
        file_ = File::for_reading(file.path, file.name);
        doubt_header();
        fit_to_file();
    }
}

std::optional<int64_t> RawElements::read(const Region& region, std::byte* data) {
    std::optional<int64_t> rows;
    if (source_.is_stream) {
        rows = read_stream(region.shape[0], data);
    } else {
        Packed{offset_, type_.shape, size_of(type_.dtype)}.read(file_, region, data);
    }
    if (type_.dtype == Dtype::boolean) {
        normalize_bools(data, rows ? *rows * step_bytes() : region.count());
    }
    return rows;
}

/// The bytes for each step along the unknown axis; without one, of the whole array.
int64_t RawElements::step_bytes() const {
    Shape shape = type_.shape;
    std::ranges::replace(shape, unknown, 1);
    return element_count(shape) * size_of(type_.dtype);
}

void RawElements::doubt_header() const {
    const std::string head = file_.peek(0, 12);
    const char* format = head.starts_with("\x93NUMPY") ? "npy"
                         : head.find("WAVE") == 8      ? "wav"
                                                       : nullptr;
    if (format != nullptr && !source_.stage.has("offset")) {
        source_.stage.warn("'", source_.name,
                           "' begins with a header, which is read as samples; set 'format' to ",
                           format, ", or 'offset' to where they start");
    }
}

void RawElements::fit_to_file() {
    const int64_t bytes = file_.size() - offset_;
    const int64_t step = step_bytes();
    if (bytes < 0) {
        throw offset_past_end(file_.size());
    }
    if (!type_.known()) {
        std::ranges::replace(type_.shape, unknown, bytes / step);
        if (bytes % step != 0) {
            throw bad_file(source_.name, "has ", bytes % step, " bytes left over after ",
                           bytes / step, " steps of ", step,
                           "; check its type and 'offset', or set 'shape' to ",
                           shape_text(type_.shape), " to leave them out");
        }
    } else if (bytes < step) {
        throw bad_file(source_.name, "has ", bytes, " bytes of data, but the shape ",
                       shape_text(type_.shape), " needs ", step,
                       "; check its type, 'shape' and 'offset'");
    } else if (bytes > step) {
        source_.stage.warn("'", source_.name, "' has ", bytes - step,
                           " bytes left over after the shape ", shape_text(type_.shape),
                           "; they are not read");
    }
}

Error RawElements::offset_past_end(int64_t size) const {
    return invalid("the offset ", offset_, " is past the end of '", source_.name, "', which has ",
                   size, " bytes")
        .at("offset");
}

void RawElements::open_stream() {
    file_ = File::for_reading(source_.path, source_.name);
    constexpr int64_t block = 1 << 16;
    for (int64_t skipped = 0; skipped < offset_;) {
        const auto got = std::ssize(file_.peek(File::onward, std::min(block, offset_ - skipped)));
        if (got == 0) {
            throw offset_past_end(skipped);
        }
        skipped += got;
    }
}

int64_t RawElements::read_stream(int64_t rows, std::byte* data) {
    if (!file_.is_open()) {
        open_stream();
    }
    const int64_t step = step_bytes();
    const int64_t bytes = file_.read_some(File::onward, data, rows * step);
    if (bytes % step != 0) {
        throw bad_file(source_.name, "ended with ", bytes % step,
                       " bytes left over, where a step takes ", step,
                       "; check its type, 'shape' and 'offset'");
    }
    return bytes / step;
}

Formats raw_formats() {
    return {with_writer<PackedWriter>(with_reader<RawReader>(
        make_format("raw", "raw bin pcm", "dtype shape offset", "", CLW_FORMAT_STREAMS)))};
}

} // namespace clweave::io
