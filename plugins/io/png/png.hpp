// libpng, with its errors as exceptions.
#pragma once

#include "../common/file.hpp"

#include <png.h>

namespace clweave::io {

/// The state of reading or writing one file from its start. The callbacks throw through the
/// library, which is ready to be left at any of them, as by its own longjmp.
class Png {
  public:
    enum Mode { reading, writing };

    Png(const File& file, Mode mode) : file_(&file), mode_(mode) {
        const auto create = mode == reading ? png_create_read_struct : png_create_write_struct;
        png = create(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {});
        info = png_create_info_struct(png);
        if (png == nullptr) {
            throw std::bad_alloc();
        }
        if (mode == reading) {
            png_set_read_fn(png, this, transfer);
        } else {
            png_set_write_fn(png, this, transfer, [](png_structp) {});
        }
        png_set_user_limits(png, widest, PNG_UINT_31_MAX);
    }

    Png(const Png&) = delete;
    Png& operator=(const Png&) = delete;

    ~Png() {
        if (mode_ == reading) {
            png_destroy_read_struct(&png, &info, nullptr);
        } else {
            png_destroy_write_struct(&png, &info);
        }
    }

    static constexpr uint32_t widest = 1 << 24;
    static constexpr int64_t best_ratio = 1032; ///< deflate spends at least two bits on 258 bytes

    png_structp png = nullptr;
    png_infop info = nullptr;

  private:
    static void fail(png_structp png, png_const_charp message) {
        const auto& self = *static_cast<Png*>(png_get_error_ptr(png));
        throw self.mode_ == reading
            ? bad_file(self.file_->name(), "is a damaged PNG (", message, ')')
            : failure("cannot write '", self.file_->name(), "': ", message);
    }

    static void transfer(png_structp png, png_bytep data, size_t size) {
        auto& self = *static_cast<Png*>(png_get_io_ptr(png));
        const auto bytes = static_cast<int64_t>(size);
        if (self.mode_ == reading) {
            self.file_->read(self.offset_, data, bytes);
        } else {
            self.file_->write(self.offset_, data, bytes);
        }
        self.offset_ += bytes;
    }

    const File* file_;
    Mode mode_;
    int64_t offset_ = 0;
};

} // namespace clweave::io
