// Bare I and Q in turn, as rtl_sdr, hackrf_transfer, UHD and GNU Radio write them.
#include "../common/formats.hpp"
#include "../common/sample_code.hpp"
#include "../raw/raw.hpp"

namespace clweave::io {
namespace {

template <Dtype part> class IqReader {
  public:
    explicit IqReader(const FormatFile& file)
        : elements_(file, code_.stored()), contents_(code_.contents(file, elements_.type().shape)) {
        contents_.access = elements_.access();
        contents_.sample_axis = elements_.sample_axis();
    }

    [[nodiscard]] const Contents& contents() const { return contents_; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        const std::optional<int64_t> rows = elements_.read(region, data);
        code_.decode(data, rows ? *rows * element_count(region.shape, 1) : region.count(),
                     contents_.type.dtype);
        return rows;
    }

  private:
    // An RTL2832's silence lies between 127 and 128.
    SampleCode code_{part, true, false, part == Dtype::uint8 ? 127.5 : 0};
    RawElements elements_;
    Contents contents_;
};

template <Dtype part> constexpr clw_format iq_format(const char* name, const char* extensions) {
    return with_reader<IqReader<part>>(
        make_format(name, extensions, "dtype shape offset", "", CLW_FORMAT_STREAMS));
}

} // namespace

const clw_format cu8_format = iq_format<Dtype::uint8>("cu8", "cu8");
const clw_format cs8_format = iq_format<Dtype::int8>("cs8", "cs8 sc8");
const clw_format cs16_format = iq_format<Dtype::int16>("cs16", "cs16 sc16");
const clw_format cf32_format = iq_format<Dtype::float32>("cf32", "cf32 fc32 cfile");

} // namespace clweave::io
