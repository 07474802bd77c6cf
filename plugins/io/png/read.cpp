// Reading PNG, a row at a time.
#include "../common/formats.hpp"
#include "png.hpp"

#include <cstring>

namespace clweave::io {
namespace {

/// Walks the chunks to the last, and returns how many bytes of compressed pixels they hold.
int64_t count_pixel_bytes(const File& file, const Stage& stage) {
    constexpr std::string_view signature = "\x89PNG\r\n\x1a\n";
    constexpr int64_t framing = 12; // a chunk's length, type and checksum
    if (!signature.starts_with(file.peek(0, std::ssize(signature)))) {
        throw bad_file(file.name(),
                       "is not a PNG; convert it to one, or set 'format' to what it is");
    }
    int64_t pixel_bytes = 0;
    for (int64_t at = std::ssize(signature);;) {
        const std::string chunk = file.peek(at, framing);
        if (std::ssize(chunk) < framing) {
            throw bad_file(file.name(), "is cut off: it has no end marker; copy or save it again");
        }
        if (chunk.substr(4, 4) == "IEND") {
            return pixel_bytes;
        }
        if (chunk.substr(4, 4) == "acTL") {
            stage.warn("'", file.name(),
                       "' is animated, and only its first image is read; save each frame as a "
                       "file, and read them with a glob");
        }
        const auto bytes =
            static_cast<int64_t>(decode_unsigned(chunk.substr(0, 4), std::endian::big));
        pixel_bytes += chunk.substr(4, 4) == "IDAT" ? bytes : 0;
        at += framing + bytes;
    }
}

class PngReader {
  public:
    explicit PngReader(const FormatFile& source)
        : file_(File::for_reading(source.path, source.name)),
          pixel_bytes_(count_pixel_bytes(file_, source.stage)) {
        start();
    }

    [[nodiscard]] Contents contents() const { return {type_, Access::ordered}; }

    std::optional<int64_t> read(const Region& region, std::byte* data) {
        const int64_t item = size_of(type_.dtype);
        for_each_run(region, type_.shape, [&](int64_t index, int64_t done, int64_t count) {
            for (int64_t at = index * item, end = at + count * item; at < end;) {
                decode_up_to(at);
                const int64_t bytes = std::min(end, decoded_) - at;
                std::memcpy(data + at + (done - index) * item,
                            &rows_[rows_.size() - (decoded_ - at)], bytes);
                at += bytes;
            }
        });
        return std::nullopt;
    }

  private:
    void start() {
        png_structp png = png_.emplace(file_, Png::reading).png;
        png_infop info = png_->info;
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
        png_read_info(png, info);
        Shape shape{png_get_image_height(png, info), png_get_image_width(png, info)};
        if (shape[0] * static_cast<int64_t>(png_get_rowbytes(png, info)) >
            Png::best_ratio * pixel_bytes_) {
            throw bad_file(file_.name(), "is cut off: its ", pixel_bytes_,
                           " bytes cannot hold the ", shape[0], " rows of ", shape[1],
                           " pixels that its header promises; copy or save it again");
        }
        if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
            png_set_palette_to_rgb(png);
        } else if (png_get_bit_depth(png, info) < 8) {
            png_set_expand_gray_1_2_4_to_8(png);
        }
        png_set_swap(png);
        passes_ = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        shape.resize(png_get_channels(png, info) == 1 ? 2 : 3, png_get_channels(png, info));
        type_ = {png_get_bit_depth(png, info) == 16 ? Dtype::uint16 : Dtype::uint8, shape};
    }

    /// Leaves the image's byte `at` in `rows_`.
    void decode_up_to(int64_t at) {
        if (at < decoded_ - std::ssize(rows_)) {
            start();
            decoded_ = 0;
        }
        const int64_t row_bytes = type_.bytes() / type_.shape[0];
        // Every pass of an interlaced image adds to all rows, so it is held whole.
        const int64_t rows = passes_ > 1 ? type_.shape[0] : 1;
        rows_.resize(rows * row_bytes);
        for (; decoded_ <= at; decoded_ += std::ssize(rows_)) {
            for (int64_t k = 0; k < passes_ * rows; ++k) {
                png_read_row(png_->png, &rows_[k % rows * row_bytes], nullptr);
            }
            if (decoded_ + std::ssize(rows_) == type_.shape[0] * row_bytes) {
                png_read_end(png_->png, nullptr);
            }
        }
    }

    File file_;
    int64_t pixel_bytes_;
    std::optional<Png> png_;
    ArrayType type_;
    int64_t passes_ = 1;
    std::vector<png_byte> rows_; ///< the last that were decoded
    int64_t decoded_ = 0;        ///< bytes of the image, up to the end of `rows_`
};

} // namespace

Formats png_formats() {
    return {with_png_writer(with_reader<PngReader>(make_format("png", "png")))};
}

} // namespace clweave::io
