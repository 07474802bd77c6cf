// A dataset of the hdf5 format with its axes reversed, as MATLAB has them. matio cuts the last
// letter off a class's name as h5py stores it, and so knows no array of a version 7.3 file from
// Python.
#pragma once

#include "../common/packed.hpp"

namespace clweave::io {

class ReversedHdf5 {
  public:
    explicit ReversedHdf5(const FormatFile& source) {
        for (const clw_format* format : source.stage.services<clw_format>(CLW_SERVICE_FORMAT)) {
            format_ =
                format_ == nullptr && text_or_empty(format->name) == "hdf5" ? format : format_;
        }
        if (format_ == nullptr) {
            throw bad_file(source.name, "needs the hdf5 plugin, which is not installed");
        }
        const clw_file file{sizeof file, source.stage.raw, source.name.c_str(),
                            source.path.c_str()};
        clw_array stored = to_c(ArrayType());
        clw_contents contents{sizeof contents, &stored};
        detail::check(format_->open_reader(&file, &contents, &state_));
        type_ = from_c(stored);
        std::ranges::reverse(type_.shape);
    }

    ReversedHdf5(const ReversedHdf5&) = delete;
    ReversedHdf5& operator=(const ReversedHdf5&) = delete;
    ~ReversedHdf5() { format_->close_reader(state_); }

    [[nodiscard]] const ArrayType& type() const { return type_; }

    /// In which the first axis varies fastest.
    void read_tile(Region tile, std::byte* data) const {
        std::ranges::reverse(tile.start);
        std::ranges::reverse(tile.shape);
        const clw_region region = to_c(tile);
        int64_t rows = region.shape[0];
        detail::check(format_->read_region(state_, &region, data, &rows));
    }

  private:
    const clw_format* format_ = nullptr;
    void* state_ = nullptr;
    ArrayType type_;
};

} // namespace clweave::io
