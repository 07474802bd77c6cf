// Bare I and Q in turn, as rtl_sdr, hackrf_transfer, UHD and GNU Radio write them.
#include "../common/formats.hpp"
#include "../common/sample_code.hpp"
#include "../common/sample_writer.hpp"
#include "../raw/raw.hpp"

namespace clweave::io {
namespace {

/// An RTL2832's silence lies between 127 and 128.
constexpr double iq_zero(Dtype part) { return part == Dtype::uint8 ? 127.5 : 0; }

template <Dtype part> class IqReader {
  public:
    explicit IqReader(const FormatFile& file)
        : elements_(file, code_.stored()), contents_(code_.contents(file, elements_.type().shape)) {
        contents_.access = elements_.access();
        contents_.sample_axis = elements_.sample_axis();
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    void read_arrived(const Region& region, std::byte* data, Arrival& arrival) {
        elements_.read_arrived(region, data, arrival);
        code_.decode(data, arrival.rows * element_count(region.shape, 1), contents_.type.dtype);
    }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        const std::optional<int64_t> rows = elements_.read(region, data);
        code_.decode(data, rows ? *rows * element_count(region.shape, 1) : region.count(),
                     contents_.type.dtype);
        return rows;
    }

  private:
    SampleCode code_{part, true, false, iq_zero(part)};
    RawElements elements_;
    Contents contents_;
};

template <Dtype part> class IqWriter : public Sink {
  public:
    static void check(const FormatFile& file) {
        PackedWriter::check(file);
        if (const Dtype dtype = file.stage.input().dtype; !is_complex(dtype)) {
            throw bad_file(file.name, "holds I and Q, not ", dtype,
                           "; cast the samples to complex64, or write them as raw");
        }
    }

    explicit IqWriter(const FormatFile& file)
        : body_(file, encoded_bytes(file.stage.input(), encoding)),
          samples_(file.stage, body_, encoding, 1) {}

    [[nodiscard]] Access access() const override { return body_.access(); }
    void write(const std::vector<Block>& inputs) override { samples_.write(inputs[0]); }

    void finish() override {
        body_.close();
        samples_.warn_of_clipping();
    }

  private:
    static constexpr Encoding encoding{facts(part).name, size_of(part), is_real(part),
                                       iq_zero(part)};

    Body body_;
    SampleWriter samples_;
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
