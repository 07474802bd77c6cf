// Bare little-endian elements, in a file or from a pipe.
#pragma once

#include "../common/packed.hpp"
#include "../common/pipe.hpp"
#include "../common/sample_code.hpp"

#include <clweave/sdk/format.hpp>

namespace clweave::io {

/// Takes the options `shape` and `offset`. A pipe is opened by the first read.
class RawReader {
  public:
    /// Of the option `dtype`.
    explicit RawReader(const FormatFile& file);
    /// Samples that are scaled come in the floating dtype that the stage asks for.
    RawReader(const FormatFile& file, SampleCode code, bool is_scaled);

    [[nodiscard]] const Contents& contents() const { return contents_; }
    std::optional<int64_t> read(const Region& region, std::byte* data);
    void read_arrived(const Region& region, std::byte* data, Arrival& arrival);

  private:
    [[nodiscard]] int64_t step_bytes() const;
    [[nodiscard]] Error offset_past_end(int64_t size) const;
    void fit_to_file();
    void doubt_header() const;
    bool pass_offset();

    FormatFile source_;
    SampleCode code_;
    Packed packed_;
    Contents contents_;
    File file_;
    std::optional<Pipe> pipe_;
    int64_t passed_ = 0; ///< of the offset, in the pipe
    std::vector<std::byte> partial_row_;
};

} // namespace clweave::io
