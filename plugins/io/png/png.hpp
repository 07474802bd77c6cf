// libpng, with its errors as exceptions.
#pragma once

#include "../common/file.hpp"

#include <csetjmp>

#include <png.h>

namespace clweave::io {

/// The state of reading or writing one file from its start.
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

    /// libpng fails by longjmp, so `calls` must hold nothing that has a destructor.
    template <class Calls> void run(const Calls& calls) {
        if (setjmp(png_jmpbuf(png)) == 0) {
            calls();
        } else if (error_) {
            std::rethrow_exception(error_);
        } else if (mode_ == reading) {
            throw bad_file(file_->name(), "is a damaged PNG (", message_.data(), ')');
        } else {
            throw failure("cannot write '", file_->name(), "': ", message_.data());
        }
    }

    static constexpr uint32_t widest = 1 << 24;

    png_structp png = nullptr;
    png_infop info = nullptr;

  private:
    static void fail(png_structp png, png_const_charp message) {
        auto& self = *static_cast<Png*>(png_get_error_ptr(png));
        std::string_view(message).copy(self.message_.data(), self.message_.size() - 1);
        png_longjmp(png, 1);
    }

    static void transfer(png_structp png, png_bytep data, size_t size) {
        auto& self = *static_cast<Png*>(png_get_io_ptr(png));
        const auto bytes = static_cast<int64_t>(size);
        try {
            if (self.mode_ == reading) {
                self.file_->read(self.offset_, data, bytes);
            } else {
                self.file_->write(self.offset_, data, bytes);
            }
            self.offset_ += bytes;
            return;
        } catch (...) {
            self.error_ = std::current_exception();
        }
        png_longjmp(png, 1);
    }

    const File* file_;
    Mode mode_;
    int64_t offset_ = 0;
    std::array<char, 200> message_{};
    std::exception_ptr error_;
};

} // namespace clweave::io
