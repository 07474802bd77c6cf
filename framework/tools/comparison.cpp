#include "tools/comparison.hpp"

#include <clweave/sdk/float16.hpp>

#include <complex>

namespace clweave {
namespace {

// A long double holds every 64-bit integer, and the square of every double.
using Wide = long double;

template <class T> Wide part_at(const std::byte* data, int64_t index) {
    T value;
    std::memcpy(&value, data + index * sizeof value, sizeof value);
    return value;
}

std::complex<Wide> element(const HostArray& array, int64_t index) {
    constexpr std::array readers{part_at<uint8_t>,  part_at<int8_t>,   part_at<int16_t>,
                                 part_at<int32_t>,  part_at<int64_t>,  part_at<uint8_t>,
                                 part_at<uint16_t>, part_at<uint32_t>, part_at<uint64_t>,
                                 part_at<float>,    part_at<double>};
    if (array.type.dtype == Dtype::float16) {
        return widen_float16(static_cast<uint16_t>(part_at<uint16_t>(array.data.get(), index)));
    }
    const auto read = readers.at(static_cast<size_t>(real_of(array.type.dtype)));
    const std::byte* data = array.data.get();
    return is_complex(array.type.dtype)
               ? std::complex(read(data, 2 * index), read(data, 2 * index + 1))
               : read(data, index);
}

bool is_finite(std::complex<Wide> z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

} // namespace

Difference difference(const HostArray& got, const HostArray& want) {
    if (got.type.shape != want.type.shape) {
        return {INFINITY, std::max(got.type.count(), want.type.count())};
    }
    Wide error = 0;
    Wide size = 0;
    int64_t unequal = 0;
    bool finite_alike = true;
    for (int64_t k = 0, count = want.type.count(); k < count; ++k) {
        const auto a = element(got, k);
        const auto b = element(want, k);
        if (is_finite(a) && is_finite(b)) {
            error += std::norm(a - b);
            size += std::norm(b);
            unequal += a != b ? 1 : 0;
        } else if (is_finite(a) || is_finite(b)) {
            finite_alike = false;
            ++unequal;
        }
    }
    if (!finite_alike) {
        return {INFINITY, unequal};
    }
    return {error == 0 ? 0 : static_cast<double>(std::sqrt(error / size)), unequal};
}

} // namespace clweave
