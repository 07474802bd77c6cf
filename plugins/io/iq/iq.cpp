// Bare I and Q in turn, as rtl_sdr, hackrf_transfer, UHD and GNU Radio write them.
#include "../common/formats.hpp"
#include "../common/sample_writer.hpp"
#include "../raw/raw.hpp"

namespace clweave::io {
namespace {

/// An RTL2832's silence lies between 127 and 128.
constexpr double iq_zero(Dtype part) { return part == Dtype::uint8 ? 127.5 : 0; }

template <Dtype part> struct IqReader : RawReader {
    explicit IqReader(const FormatFile& file)
        : RawReader(file, {part, true, false, iq_zero(part)}, true) {}
};

template <Dtype part> struct IqWriter : SampleWriter {
    static constexpr Encoding encoding{facts(part).name, size_of(part), is_real(part),
                                       iq_zero(part)};

    static void check(const FormatFile& file) {
        PackedWriter::check(file);
        if (const Dtype dtype = file.stage.input().dtype; !is_complex(dtype)) {
            throw bad_file(file.name, "holds I and Q, not ", dtype,
                           "; cast the samples to complex64, or write them as raw");
        }
    }

    explicit IqWriter(const FormatFile& file)
        : SampleWriter(file.stage, {file, encoded_bytes(file.stage.input(), encoding)}, encoding,
                       1) {}
};

template <Dtype part> void add_iq(Formats& formats, const char* name, const char* extensions) {
    formats.push_back(with_reader<IqReader<part>>(
        make_format(name, extensions, "dtype shape offset", "", CLW_FORMAT_STREAMS)));
    formats.push_back(with_writer<IqWriter<part>>(
        make_format(name, extensions, "", "", CLW_FORMAT_YIELDS | CLW_FORMAT_LIVE)));
}

} // namespace

Formats iq_formats() {
    Formats formats;
    add_iq<Dtype::uint8>(formats, "cu8", "cu8");
    add_iq<Dtype::int8>(formats, "cs8", "cs8 sc8");
    add_iq<Dtype::int16>(formats, "cs16", "cs16 sc16");
    add_iq<Dtype::float32>(formats, "cf32", "cf32 fc32 cfile");
    return formats;
}

} // namespace clweave::io
