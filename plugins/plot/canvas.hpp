// Drawing, in pixels from the top left corner.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace clweave::plot {

using Rgb = uint32_t; ///< 0xRRGGBB

struct Spot {
    double x, y;
};

struct Box {
    double x, y, width, height;

    [[nodiscard]] double right() const { return x + width; }
    [[nodiscard]] double bottom() const { return y + height; }
};

/// Unconnected runs of straight lines. A run of one spot is a dot.
using Path = std::vector<std::vector<Spot>>;

struct Raster {
    int width, height;
    std::vector<Rgb> pixels;
};

enum class Align { start, middle, end };

struct Label {
    std::string text; ///< must be `printable`
    Spot at;          ///< on the baseline
    Align align;
    double size;
    Rgb colour;
    bool upright = true; ///< otherwise it reads upwards
};

inline constexpr const char* font_family = "DejaVu Sans";

/// Starts white.
class Canvas {
  public:
    virtual ~Canvas() = default;
    virtual void fill(const Box& box, Rgb colour) = 0;
    virtual void stroke(const Path& path, Rgb colour, double width, const Box& clip) = 0;
    virtual void write(const Label& label) = 0;
    /// Stretches the pixels without blending them.
    virtual void paste(const Raster& raster, const Box& box) = 0;
    /// The bytes of the file.
    virtual std::string finish() = 0;
};

std::unique_ptr<Canvas> png_canvas(int width, int height);
std::unique_ptr<Canvas> svg_canvas(int width, int height);

std::string encode_png(const Raster& raster);
double text_width(const std::string& text, double size);

} // namespace clweave::plot
