// Bare little-endian elements, in a file or from a pipe.
#pragma once

#include "../common/packed.hpp"
#include "../common/pipe.hpp"

#include <clweave/sdk/format.hpp>

namespace clweave::io {

/// Takes the options `shape` and `offset`. A pipe is opened by the first read.
class RawElements {
  public:
    RawElements(const FormatFile& file, Dtype dtype);

    [[nodiscard]] const ArrayType& type() const { return type_; }
    [[nodiscard]] Access access() const {
        return source_.is_stream ? Access::ordered : Access::any;
    }
    [[nodiscard]] int32_t sample_axis() const { return sample_axis_; }
    std::optional<int64_t> read(const Region& region, std::byte* data);
    void read_arrived(const Region& region, std::byte* data, Arrival& arrival);

  private:
    [[nodiscard]] int64_t step_bytes() const;
    [[nodiscard]] Error offset_past_end(int64_t size) const;
    void fit_to_file();
    void doubt_header() const;
    bool pass_offset();

    FormatFile source_;
    ArrayType type_;
    int32_t sample_axis_;
    int64_t offset_;
    File file_;
    std::optional<Pipe> pipe_;
    int64_t passed_ = 0; ///< of the offset, in the pipe
    std::vector<std::byte> partial_row_;
};

} // namespace clweave::io
