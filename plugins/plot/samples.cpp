#include "samples.hpp"

#include <complex>
#include <cstring>

namespace clweave::plot {
namespace {

template <class T> void widen_all(const std::byte* data, std::vector<double>& values) {
    for (double& value : values) {
        T stored;
        std::memcpy(&stored, data, sizeof stored);
        data += sizeof stored;
        if constexpr (std::is_arithmetic_v<T>) {
            value = static_cast<double>(stored);
        } else {
            value = std::abs(std::complex<double>(stored));
        }
    }
}

/// In the order of Dtype.
constexpr std::array wideners{widen_all<uint8_t>,
                              widen_all<int8_t>,
                              widen_all<int16_t>,
                              widen_all<int32_t>,
                              widen_all<int64_t>,
                              widen_all<uint8_t>,
                              widen_all<uint16_t>,
                              widen_all<uint32_t>,
                              widen_all<uint64_t>,
                              widen_all<float>,
                              widen_all<double>,
                              widen_all<std::complex<float>>,
                              widen_all<std::complex<double>>};
static_assert(wideners.size() == CLW_DTYPE_COUNT);

} // namespace

std::string Strays::note() const {
    std::vector<std::string> parts;
    for (const auto& [count, what] : {std::pair{nan, " NaN left out"},
                                      {negative, " negative left out"},
                                      {infinite, " infinite off the scale"},
                                      {zero, " zero off the scale"}}) {
        if (count > 0) {
            parts.push_back(cat(count, what));
        }
    }
    return join(parts);
}

const std::vector<double>& Samples::widen(const std::byte* data, int64_t first, int64_t count) {
    widened_.resize(count);
    wideners.at(static_cast<size_t>(dtype_))(data + first * size_of(dtype_), widened_);
    return widened_;
}

double Samples::level(double value) const {
    if (scale_ == Scale::db) {
        return (is_magnitude() ? 20 : 10) * std::log10(value);
    }
    return scale_ == Scale::log ? std::log10(value) : value;
}

Extent Samples::levels() const {
    return values_.empty() ? Extent{} : Extent{level(values_.low), level(values_.high)};
}

} // namespace clweave::plot
