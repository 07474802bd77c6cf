// FIR filters by the window method.
#include "design/coefficients.hpp"

#include <numbers>

namespace clweave::filters {
namespace {

/// The impulse response of an ideal low-pass filter, so many samples from its middle.
double ideal_lowpass(double edge, double distance) {
    const double angle = std::numbers::pi * distance;
    return distance == 0 ? edge : std::sin(edge * angle) / angle;
}

/// The middle of the first passband, or the end of the spectrum that it touches.
double unit_gain_frequency(const Band& band) {
    if (band.passes_zero) {
        return 0;
    }
    return band.edges.size() == 1 ? 1 : (band.edges[0] + band.edges[1]) / 2;
}

} // namespace

std::vector<double> windowed_taps(const Band& band, const arrays::WindowShape& window) {
    std::vector<double> taps = window.coefficients(0, window.length);
    const double reference = std::numbers::pi * unit_gain_frequency(band);
    long double gain = 0;
    for (size_t k = 0; k < taps.size(); ++k) {
        const double distance = static_cast<double>(k) - static_cast<double>(taps.size() - 1) / 2;
        double ideal = band.passes_nyquist() ? ideal_lowpass(1, distance) : 0;
        double sign = band.passes_zero ? 1 : -1;
        for (const double edge : band.edges) {
            ideal += sign * ideal_lowpass(edge, distance);
            sign = -sign;
        }
        taps[k] *= ideal;
        gain += taps[k] * std::cos(reference * distance);
    }
    for (double& tap : taps) {
        tap /= static_cast<double>(gain);
    }
    return taps;
}

} // namespace clweave::filters
