// SVG is written here because Cairo's turns text into outlines, which cannot be searched or edited.
#include "canvas.hpp"

#include <clweave/sdk/text.hpp>

#include <cmath>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace clweave::plot {
namespace {

double hundredths(double pixels) { return std::round(pixels * 100) / 100; }

std::string colour_text(Rgb colour) {
    std::string text = "#";
    for (int shift = 20; shift >= 0; shift -= 4) {
        text += "0123456789abcdef"[colour >> shift & 15];
    }
    return text;
}

std::string box_text(const Box& box) {
    return cat("x='", hundredths(box.x), "' y='", hundredths(box.y), "' width='",
               hundredths(box.width), "' height='", hundredths(box.height), "'");
}

std::string escaped(const std::string& text) {
    std::string result;
    for (const char letter : text) {
        const bool is_markup = letter == '<' || letter == '>' || letter == '&';
        result += is_markup ? cat("&#", int{letter}, ';') : cat(letter);
    }
    return result;
}

std::string base64(const std::string& bytes) {
    namespace iterators = boost::archive::iterators;
    using Digits = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
    std::string text(Digits(bytes.data()), Digits(bytes.data() + bytes.size()));
    return text.append((3 - bytes.size() % 3) % 3, '=');
}

class SvgCanvas final : public Canvas {
  public:
    SvgCanvas(int width, int height) {
        add("<?xml version='1.0' encoding='UTF-8'?>");
        add("<svg xmlns='http://www.w3.org/2000/svg' xmlns:xlink='http://www.w3.org/1999/xlink'",
            " width='", width, "' height='", height, "' viewBox='0 0 ", width, ' ', height,
            "' font-family='", font_family,
            ", Verdana, sans-serif' stroke-linecap='round' stroke-linejoin='round'>");
        add("<rect width='100%' height='100%' fill='#ffffff'/>");
    }

    void fill(const Box& box, Rgb colour) override {
        add("<rect ", box_text(box), " fill='", colour_text(colour), "'/>");
    }

    void stroke(const Path& path, Rgb colour, double width, const Box& clip) override {
        std::string moves;
        for (const auto& run : path) {
            for (const Spot& spot : run) {
                moves += cat(&spot == run.data() ? 'M' : 'L', hundredths(spot.x), ',',
                             hundredths(spot.y));
            }
            moves += run.size() == 1 ? "h0" : "";
        }
        // An inner svg element clips to its box, and needs no id that could clash in a page.
        add("<svg ", box_text(clip), " viewBox='", clip.x, ' ', clip.y, ' ', clip.width, ' ',
            clip.height, "'><path fill='none' stroke='", colour_text(colour), "' stroke-width='",
            width, "' d='", moves, "'/></svg>");
    }

    void write(const Label& label) override {
        constexpr std::array anchors{"start", "middle", "end"};
        const double x = hundredths(label.at.x);
        const double y = hundredths(label.at.y);
        add("<text x='", x, "' y='", y, "' font-size='", label.size, "' text-anchor='",
            anchors.at(static_cast<size_t>(label.align)), "' fill='", colour_text(label.colour),
            label.upright ? "" : cat("' transform='rotate(-90 ", x, ' ', y, ')'), "'>",
            escaped(label.text), "</text>");
    }

    void paste(const Raster& raster, const Box& box) override {
        // The attribute is SVG 1.1's way to ask for sharp cells, and the style is the browsers'.
        add("<image ", box_text(box), " preserveAspectRatio='none' image-rendering='optimizeSpeed'",
            " style='image-rendering:pixelated' xlink:href='data:image/png;base64,",
            base64(encode_png(raster)), "'/>");
    }

    std::string finish() override { return text_ + "</svg>\n"; }

  private:
    template <class... Parts> void add(const Parts&... parts) { text_ += cat(parts..., '\n'); }

    std::string text_;
};

} // namespace

std::unique_ptr<Canvas> svg_canvas(int width, int height) {
    return std::make_unique<SvgCanvas>(width, height);
}

} // namespace clweave::plot
