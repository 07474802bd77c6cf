#include "sample_code.hpp"

#include "numbers.hpp"
#include "packed.hpp"

#include <clweave/sdk/float16.hpp>

#include <cmath>
#include <cstring>

namespace clweave::io {
namespace {

double full_scale_of(Dtype part) {
    return is_real(part) ? 1 : std::ldexp(1.0, static_cast<int>(8 * size_of(part) - 1));
}

/// In place, so from the end.
template <class From, class Convert> void widen(std::byte* data, int64_t count, Convert convert) {
    for (int64_t k = count; k-- > 0;) {
        From stored{};
        std::memcpy(&stored, data + k * sizeof stored, sizeof stored);
        const auto value = convert(stored);
        std::memcpy(data + k * sizeof value, &value, sizeof value);
    }
}

template <class From, class To>
void scale_parts(std::byte* data, int64_t count, double zero, double full_scale) {
    const To below_one = std::nextafter(To{1}, To{0});
    widen<From>(data, count, [=, factor = 1 / full_scale](From stored) {
        const auto value = static_cast<To>((static_cast<double>(stored) - zero) * factor);
        // The largest 32-bit samples round up to 1, which is outside [-1, 1).
        return std::is_integral_v<From> ? std::min(value, below_one) : value;
    });
}

} // namespace

Dtype SampleCode::stored() const {
    if (!is_iq) {
        return part;
    }
    // In each run of integer dtypes, the next is twice as wide.
    return is_real(part) ? complex_of(part) : static_cast<Dtype>(static_cast<clw_dtype>(part) + 1);
}

Contents SampleCode::contents(const FormatFile& file, const Shape& shape) const {
    const auto with_kind = [&](Dtype real) { return is_iq ? complex_of(real) : real; };
    const Dtype usual = with_kind(is_real(part) ? part : file.stage.floating(Dtype::int16));
    const Dtype dtype = file.stage.has("dtype") ? file.stage.dtype("dtype") : usual;
    if (dtype != with_kind(Dtype::float64) &&
        (dtype != with_kind(Dtype::float32) || is_double(part))) {
        throw invalid("'", file.name, "' is read as ", usual, "; for ", dtype, ", add a cast stage")
            .at("dtype");
    }
    if (file.keep_integers && size_of(part) <= 2) {
        return {{stored(), shape}, Access::any, -1, full_scale_of(part), zero, is_iq};
    }
    return {{dtype, shape}};
}

void SampleCode::decode(std::byte* data, int64_t count, Dtype dtype) const {
    const int64_t parts = count * (is_iq ? 2 : 1);
    if (big_endian) {
        swap_bytes(data, parts * size_of(part), size_of(part));
    }
    if (part == Dtype::boolean) {
        normalize_bools(data, count);
    } else if (part == Dtype::float16 && dtype != part) {
        widen<uint16_t>(data, count, [](uint16_t half) { return widen_float16(half); });
    } else if (dtype != stored()) {
        with_real_type(part, [&]<class T>(T) {
            const auto scale = is_double(dtype) ? scale_parts<T, double> : scale_parts<T, float>;
            scale(data, parts, zero, full_scale_of(part));
        });
    }
}

} // namespace clweave::io
