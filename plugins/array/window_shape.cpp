#include "window_shape.hpp"

#include <cmath>
#include <map>
#include <numbers>

namespace clweave::arrays {
namespace {

/// The weights a[k] of w(t) = sum of a[k] cos(k pi t), for t from -1 to 1.
const std::vector<double>& cosine_weights(const std::string& kind) {
    static const std::map<std::string, std::vector<double>> weights{
        {"hann", {0.5, 0.5}},
        {"hamming", {0.54, 0.46}},
        {"blackman", {0.42, 0.5, 0.08}},
        {"blackmanharris", {0.35875, 0.48829, 0.14128, 0.01168}},
        {"flattop", {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}},
        {"boxcar", {1}}};
    return weights.at(kind);
}

double cosine_sum(const std::vector<double>& weights, double t) {
    double sum = weights[0];
    for (size_t k = 1; k < weights.size(); ++k) {
        sum += weights[k] * std::cos(static_cast<double>(k) * std::numbers::pi * t);
    }
    return sum;
}

/// I0(x) = sum of (x / 2)^2k / k!^2. The terms are positive, so nothing cancels.
double bessel_i0(double x) {
    double sum = 0;
    double term = 1;
    for (int k = 1; sum + term != sum; ++k) {
        sum += term;
        term *= x * x / (4.0 * k * k);
    }
    return sum;
}

template <class Curve>
std::vector<double> sampled(const WindowShape& shape, int64_t first, int64_t count, Curve curve) {
    std::vector<double> window(static_cast<size_t>(count), 1.0);
    const auto span = static_cast<double>(shape.symmetric ? shape.length - 1 : shape.length);
    for (int64_t k = 0; k < count && shape.length > 1; ++k) {
        window[k] = curve((2 * static_cast<double>(first + k) - span) / span);
    }
    return window;
}

} // namespace

std::vector<std::string> window_kinds() {
    return {"hann",    "hamming", "blackman", "blackmanharris",
            "flattop", "kaiser",  "boxcar",   "tukey"};
}

std::vector<double> WindowShape::coefficients(int64_t first, int64_t count) const {
    if (kind == "kaiser") {
        const double peak = bessel_i0(beta);
        return sampled(*this, first, count,
                       [&](double t) { return bessel_i0(beta * std::sqrt(1 - t * t)) / peak; });
    }
    if (kind == "tukey") { // the two halves of a Hann window, with a flat part between them
        const auto& hann = cosine_weights("hann");
        return sampled(*this, first, count, [&](double t) {
            const double past_flat = std::abs(t) - (1 - alpha);
            return past_flat > 0 ? cosine_sum(hann, past_flat / alpha) : 1;
        });
    }
    const auto& weights = cosine_weights(kind);
    return sampled(*this, first, count, [&](double t) { return cosine_sum(weights, t); });
}

std::vector<std::string> window_scalings() { return {"none", "spectrum", "density", "psd"}; }

double window_divisor(const WindowShape& shape, const std::string& scaling, const ArrayType& x,
                      size_t axis) {
    constexpr int64_t block = 1 << 16;
    if (scaling == "none") {
        return 1;
    }
    // A density is for each unit of the frequency that a transform of the axis would give.
    const double rate = x.rate > 0 ? x.rate : 1;
    const double per_unit = x.axes[axis].unit.empty() ? rate : 1 / std::abs(x.axes[axis].step);
    long double sum = 0;
    for (int64_t first = 0; first < shape.length; first += block) {
        for (const double w : shape.coefficients(first, std::min(block, shape.length - first))) {
            sum += scaling == "spectrum" ? w : w * w * per_unit;
        }
    }
    return static_cast<double>(scaling == "spectrum" ? sum : std::sqrt(sum));
}

} // namespace clweave::arrays
