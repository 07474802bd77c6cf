// Bare little-endian elements, in a file or from a pipe. In the IQ formats they are I and Q in
// turn, as rtl_sdr, hackrf_transfer, UHD and GNU Radio write them.
#include "../common/packed.hpp"
#include "../common/pipe.hpp"
#include "../common/sample_code.hpp"
#include "iq_writer.hpp"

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

/// Takes the options `shape` and `offset`. A pipe is opened by the first read.
class RawReader {
  public:
    explicit RawReader(const FormatFile& file)
        : RawReader(file, SampleCode::of(declared_dtype(file)), false) {}

    /// Samples that are scaled come in the floating dtype that the stage asks for.
    RawReader(const FormatFile& file, SampleCode code, bool is_scaled)
        : source_(file),
          code_(code), packed_{file.stage.has("offset") ? file.stage.integer("offset") : 0,
                               declared_shape(file), size_of(code.stored())} {
        const int32_t sample_axis = sample_axis_of(packed_.shape);
        if (!file.is_stream) {
            file_ = File::for_reading(file.path, file.name);
            doubt_header();
            fit_to_file();
        }
        contents_ = is_scaled ? code.contents(file, packed_.shape)
                              : Contents{{code.stored(), packed_.shape}};
        contents_.access = file.is_stream ? Access::ordered : Access::any;
        contents_.sample_axis = sample_axis;
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        if (source_.is_stream) {
            return await_rows(*this, region, data, contents_.type.dtype);
        }
        packed_.read(file_, region, data);
        code_.decode(data, region.count(), contents_.type.dtype);
        return std::nullopt;
    }

    void read_arrived(const Region& region, std::byte* data, Arrival& arrival) {
        if (!pipe_) {
            pipe_.emplace(source_.path, source_.name);
        }
        pipe_->allow(arrival.wait_ms);
        if (!pass_offset() || region.shape[0] == 0) {
            return;
        }
        const int64_t step = step_bytes();
        int64_t bytes = std::ranges::copy(partial_row_, data).out - data;
        bytes += pipe_->read(data + bytes, step - bytes, region.shape[0] * step - bytes);
        arrival.rows = bytes / step;
        partial_row_.assign(data + arrival.rows * step, data + bytes);
        // The whole rows before a partial one are given first.
        if (pipe_->has_ended() && arrival.rows == 0 && bytes > 0) {
            throw bad_file(source_.name, "ended with ", bytes,
                           " bytes left over, where a step takes ", step,
                           "; check its type, 'shape' and 'offset'");
        }
        code_.decode(data, arrival.rows * step / packed_.item_bytes, contents_.type.dtype);
        arrival.has_ended = pipe_->has_ended() && partial_row_.empty() ? 1 : 0;
        arrival.waiting_bytes = pipe_->waiting_bytes();
    }

  private:
    /// The bytes for each step along the unknown axis; without one, of the whole array.
    [[nodiscard]] int64_t step_bytes() const {
        Shape shape = packed_.shape;
        std::ranges::replace(shape, unknown, 1);
        return element_count(shape) * packed_.item_bytes;
    }

    void doubt_header() const {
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

    void fit_to_file() {
        const int64_t bytes = file_.size() - packed_.offset;
        const int64_t step = step_bytes();
        if (bytes < 0) {
            throw offset_past_end(file_.size());
        }
        if (!is_known(packed_.shape)) {
            std::ranges::replace(packed_.shape, unknown, bytes / step);
            if (bytes % step != 0) {
                throw bad_file(source_.name, "has ", bytes % step, " bytes left over after ",
                               bytes / step, " steps of ", step,
                               "; check its type and 'offset', or set 'shape' to ",
                               shape_text(packed_.shape), " to leave them out");
            }
        } else if (bytes < step) {
            throw bad_file(source_.name, "has ", bytes, " bytes of data, but the shape ",
                           shape_text(packed_.shape), " needs ", step,
                           "; check its type, 'shape' and 'offset'");
        } else if (bytes > step) {
            source_.stage.warn("'", source_.name, "' has ", bytes - step,
                               " bytes left over after the shape ", shape_text(packed_.shape),
                               "; they are not read");
        }
    }

    [[nodiscard]] Error offset_past_end(int64_t size) const {
        return invalid("the offset ", packed_.offset, " is past the end of '", source_.name,
                       "', which has ", size, " bytes")
            .at("offset");
    }

    bool pass_offset() {
        for (int64_t count = 1; passed_ < packed_.offset && count > 0; passed_ += count) {
            std::vector<std::byte> block(std::min<int64_t>(1 << 16, packed_.offset - passed_));
            count = pipe_->read(block.data(), 1, std::ssize(block));
        }
        if (passed_ < packed_.offset && pipe_->has_ended()) {
            throw offset_past_end(passed_);
        }
        return passed_ == packed_.offset;
    }

    FormatFile source_;
    SampleCode code_;
    Packed packed_;
    Contents contents_;
    File file_;
    std::optional<Pipe> pipe_;
    int64_t passed_ = 0; ///< of the offset, in the pipe
    std::vector<std::byte> partial_row_;
};

template <Dtype part> struct IqReader : RawReader {
    explicit IqReader(const FormatFile& file)
        : RawReader(file, {part, true, false, iq_zero(part)}, true) {}
};

template <Dtype part> void add_iq(Formats& formats, const char* name, const char* extensions) {
    formats.push_back(with_reader<IqReader<part>>(
        make_format(name, extensions, "dtype shape offset", "", CLW_FORMAT_STREAMS)));
    formats.push_back(with_writer<IqWriter<part>>(
        make_format(name, extensions, "", "", CLW_FORMAT_YIELDS | CLW_FORMAT_LIVE)));
}

} // namespace

Formats raw_formats() {
    return {with_writer<PackedWriter>(with_reader<RawReader>(make_format(
        "raw", "raw bin pcm", "dtype shape offset", "",
        CLW_FORMAT_STREAMS | CLW_FORMAT_LIVE | CLW_FORMAT_FLOAT16 | CLW_FORMAT_PACKED)))};
}

Formats iq_formats() {
    Formats formats;
    add_iq<Dtype::uint8>(formats, "cu8", "cu8");
    add_iq<Dtype::int8>(formats, "cs8", "cs8 sc8");
    add_iq<Dtype::int16>(formats, "cs16", "cs16 sc16");
    add_iq<Dtype::float32>(formats, "cf32", "cf32 fc32 cfile");
    return formats;
}

} // namespace clweave::io
