// Everything that needs Cairo.
#include "canvas.hpp"

#include <clweave/sdk/error.hpp>

#include <cairo-ft.h>
#include <cairo.h>
#include <dlfcn.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <numbers>

namespace clweave::plot {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

void check_cairo(cairo_status_t status) {
    if (status != CAIRO_STATUS_SUCCESS) {
        throw failure("Cairo cannot draw the picture: ", cairo_status_to_string(status));
    }
}

Surface blank_surface(int width, int height) {
    Surface surface(cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height),
                    cairo_surface_destroy);
    check_cairo(cairo_surface_status(surface.get()));
    return surface;
}

Surface surface_of(const Raster& raster) {
    Surface surface = blank_surface(raster.width, raster.height);
    const int64_t stride = cairo_image_surface_get_stride(surface.get());
    cairo_surface_flush(surface.get());
    for (int64_t row = 0; row < raster.height; ++row) {
        std::memcpy(cairo_image_surface_get_data(surface.get()) + row * stride,
                    &raster.pixels[row * raster.width], sizeof(Rgb) * raster.width);
    }
    cairo_surface_mark_dirty(surface.get());
    return surface;
}

std::string png_of(const Surface& surface) {
    std::string bytes;
    const auto collect = [](void* to, const unsigned char* data, unsigned length) {
        try {
            static_cast<std::string*>(to)->append(data, data + length);
            return CAIRO_STATUS_SUCCESS;
        } catch (const std::bad_alloc&) {
            return CAIRO_STATUS_NO_MEMORY;
        }
    };
    check_cairo(cairo_surface_write_to_png_stream(surface.get(), collect, &bytes));
    return bytes;
}

// A Python wheel has the font beside this plugin, since it cannot ask for a system's package.
cairo_font_face_t* open_font() {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(open_font), &own);
    const auto file = std::filesystem::path(own.dli_fname).replace_filename("DejaVuSans.ttf");
    if (!std::filesystem::exists(file)) {
        return cairo_toy_font_face_create(font_family, CAIRO_FONT_SLANT_NORMAL,
                                          CAIRO_FONT_WEIGHT_NORMAL);
    }
    const std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)> pattern(
        FcPatternBuild(nullptr, FC_FILE, FcTypeString, file.c_str(), nullptr), FcPatternDestroy);
    return cairo_ft_font_face_create_for_pattern(pattern.get());
}

class PngCanvas final : public Canvas {
  public:
    PngCanvas(int width, int height)
        : surface_(blank_surface(width, height)),
          context_(cairo_create(surface_.get()), cairo_destroy), pen_(context_.get()) {
        // The desktop's settings would tint letters for one kind of screen, and change widths.
        cairo_font_options_t* options = cairo_font_options_create();
        cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
        cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
        cairo_set_font_options(pen_, options);
        cairo_font_options_destroy(options);
        static cairo_font_face_t* const font = open_font();
        cairo_set_font_face(pen_, font);
        cairo_set_line_cap(pen_, CAIRO_LINE_CAP_ROUND);
        cairo_set_line_join(pen_, CAIRO_LINE_JOIN_ROUND);
        dip(0xFFFFFF);
        cairo_paint(pen_);
    }

    void fill(const Box& box, Rgb colour) override {
        dip(colour);
        cairo_rectangle(pen_, box.x, box.y, box.width, box.height);
        cairo_fill(pen_);
    }

    void stroke(const Path& path, Rgb colour, double width, const Box& clip) override {
        save_and_clip(clip);
        dip(colour);
        cairo_set_line_width(pen_, width);
        for (const auto& run : path) {
            cairo_move_to(pen_, run.front().x, run.front().y);
            for (const Spot& spot : run) {
                cairo_line_to(pen_, spot.x, spot.y);
            }
        }
        cairo_stroke(pen_);
        cairo_restore(pen_);
    }

    void write(const Label& label) override {
        const double width = measure(label.text, label.size);
        cairo_save(pen_);
        dip(label.colour);
        cairo_translate(pen_, std::round(label.at.x), std::round(label.at.y));
        cairo_rotate(pen_, label.upright ? 0 : -std::numbers::pi / 2);
        cairo_move_to(pen_, -std::round(width * static_cast<int>(label.align) / 2), 0);
        cairo_show_text(pen_, label.text.c_str());
        cairo_restore(pen_);
        cairo_new_path(pen_);
    }

    void paste(const Raster& raster, const Box& box) override {
        save_and_clip(box);
        cairo_translate(pen_, box.x, box.y);
        cairo_scale(pen_, box.width / raster.width, box.height / raster.height);
        cairo_set_source_surface(pen_, surface_of(raster).get(), 0, 0);
        cairo_pattern_set_filter(cairo_get_source(pen_), CAIRO_FILTER_NEAREST);
        cairo_pattern_set_extend(cairo_get_source(pen_), CAIRO_EXTEND_PAD);
        cairo_paint(pen_);
        cairo_restore(pen_);
    }

    std::string finish() override {
        check_cairo(cairo_status(pen_));
        return png_of(surface_);
    }

    double measure(const std::string& text, double size) {
        cairo_text_extents_t extents{};
        cairo_set_font_size(pen_, size);
        cairo_text_extents(pen_, text.c_str(), &extents);
        check_cairo(cairo_status(pen_));
        return extents.x_advance;
    }

  private:
    void dip(Rgb colour) {
        const auto part = [&](int shift) { return (colour >> shift & 0xFF) / 255.0; };
        cairo_set_source_rgb(pen_, part(16), part(8), part(0));
    }

    void save_and_clip(const Box& box) {
        cairo_save(pen_);
        cairo_rectangle(pen_, box.x, box.y, box.width, box.height);
        cairo_clip(pen_);
    }

    Surface surface_;
    std::unique_ptr<cairo_t, decltype(&cairo_destroy)> context_;
    cairo_t* pen_;
};

} // namespace

std::unique_ptr<Canvas> png_canvas(int width, int height) {
    return std::make_unique<PngCanvas>(width, height);
}

std::string encode_png(const Raster& raster) { return png_of(surface_of(raster)); }

double text_width(const std::string& text, double size) {
    return PngCanvas(1, 1).measure(text, size);
}

} // namespace clweave::plot
