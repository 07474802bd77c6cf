#include "colours.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace clweave::plot {
namespace {

/// The matrices are those of Björn Ottosson's Oklab (2020).
std::array<double, 3> linear_rgb(double lightness, double chroma, double hue) {
    const double a = chroma * std::cos(hue);
    const double b = chroma * std::sin(hue);
    const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return {4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
            -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
            -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s};
}

/// A spiral in Oklab, whose chroma is low enough to stay inside sRGB.
Rgb spiral_colour(double t) {
    constexpr double pi = std::numbers::pi;
    const double chroma = 0.06 + 0.04 * t + 0.085 * std::sin(pi * t);
    const double hue = (265 + 205 * t) * pi / 180;
    Rgb colour = 0;
    for (const double light : linear_rgb(0.17 + 0.8 * t, chroma, hue)) {
        const double encoded =
            light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
        colour = colour << 8 | static_cast<Rgb>(std::lround(255 * std::clamp(encoded, 0.0, 1.0)));
    }
    return colour;
}

} // namespace

Rgb ramp_colour(double fraction) {
    constexpr int last = 255;
    static const auto table = [] {
        std::array<Rgb, last + 1> colours{};
        for (int k = 0; k <= last; ++k) {
            colours.at(k) = spiral_colour(static_cast<double>(k) / last);
        }
        return colours;
    }();
    return table.at(std::lround(last * std::clamp(fraction, 0.0, 1.0)));
}

Rgb line_colour(size_t index, size_t count) {
    // Okabe and Ito's colours for colour-blind readers, with a grey in place of their faint yellow.
    constexpr std::array<Rgb, 8> distinct{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                          0xE69F00, 0x56B4E9, 0x000000, 0x888888};
    return count <= distinct.size()
               ? distinct.at(index)
               : ramp_colour(0.85 * static_cast<double>(index) / static_cast<double>(count - 1));
}

} // namespace clweave::plot
