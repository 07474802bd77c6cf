// Writing an array of pixels as PNG.
#include "../common/formats.hpp"
#include "png.hpp"

namespace clweave::io {
namespace {

class PngWriter : public Sink {
  public:
    static void check(const FormatFile& file) {
        require_one_input(file);
        const ArrayType& x = file.stage.input();
        if (x.dtype != Dtype::uint8 && x.dtype != Dtype::uint16) {
            throw bad_file(
                file.name, "cannot hold ", x.dtype,
                "; scale the pixels and cast them to uint8 or uint16, or draw them with plot");
        }
        if (x.rank() < 2 || x.rank() > 3 || x.count() == 0 || x.shape[0] > INT32_MAX ||
            x.shape[1] > Png::widest || (x.rank() == 3 && x.shape[2] > 4)) {
            throw bad_file(file.name, "cannot hold the shape ", shape_text(x.shape),
                           "; transpose or reshape it to [rows, columns], or to [rows, columns, "
                           "channels] with 1 to 4 channels and at most 2^24 columns");
        }
    }

    explicit PngWriter(const FormatFile& file)
        : file_(File::for_writing(file.path, file.name)), png_(file_, Png::writing),
          type_(file.stage.input()) {
        file.require_room(type_.bytes() / Png::best_ratio);
        constexpr std::array colours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                     PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
        const int colour = colours.at(element_count(type_.shape, 2) - 1);
        png_set_IHDR(png_.png, png_.info, static_cast<uint32_t>(type_.shape[1]),
                     static_cast<uint32_t>(type_.shape[0]),
                     static_cast<int>(8 * size_of(type_.dtype)), colour, PNG_INTERLACE_NONE,
                     PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        png_write_info(png_.png, png_.info);
        png_set_swap(png_.png);
    }

    [[nodiscard]] Access access() const override { return Access::ordered; }

    void write(const std::vector<Block>& inputs) override {
        const int64_t row_bytes = type_.bytes() / type_.shape[0];
        const auto* from = reinterpret_cast<const png_byte*>(inputs[0].data);
        const auto* end = from + inputs[0].region.count() * size_of(type_.dtype);
        while (from < end) {
            const int64_t bytes = std::min(end - from, row_bytes - std::ssize(row_));
            row_.insert(row_.end(), from, from + bytes);
            from += bytes;
            if (std::ssize(row_) == row_bytes) {
                png_write_row(png_.png, row_.data());
                row_.clear();
            }
        }
    }

    void finish() override {
        png_write_end(png_.png, nullptr);
        file_.close();
    }

  private:
    File file_;
    Png png_;
    ArrayType type_;
    std::vector<png_byte> row_;
};

} // namespace

clw_format with_png_writer(clw_format format) { return with_writer<PngWriter>(format); }

} // namespace clweave::io
