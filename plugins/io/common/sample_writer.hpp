// Samples in [-1, 1] as the numbers that audio and radio files store.
#pragma once

#include "body.hpp"

namespace clweave::io {

/// How one real sample, or I or Q, is stored; always little-endian.
struct Encoding {
    std::string_view name;
    int64_t bytes;
    bool is_float = false;
    double zero = 0; ///< the integer that stands for 0, where the integers have no sign
};

/// The one that the option `encoding` names, or else the first.
Encoding choose_encoding(const Stage& stage, const std::vector<Encoding>& encodings);

/// The option `rate`, or else the input's, or else 0.
double output_rate(const Stage& stage);

/// Refuses an input that is neither [samples] nor [channels, samples].
void require_channels(const FormatFile& file, int64_t most);

inline int64_t channels_of(const ArrayType& x) { return x.rank() == 2 ? x.shape[0] : 1; }

/// Of all the samples, or `unknown`.
inline int64_t encoded_bytes(const ArrayType& x, const Encoding& encoding) {
    return stored_bytes(x, (is_complex(x.dtype) ? 2 : 1) * encoding.bytes);
}

/// Writes the stage's input, which is floating or int16, by regions in the order that the body
/// takes. Integers are rounded without dither.
class SampleWriter : public Sink {
  public:
    /// With several `channels`, which are the first axis, they lie side by side.
    SampleWriter(const Stage& stage, Body body, Encoding encoding, int64_t channels);

    [[nodiscard]] Access access() const override { return body_.access(); }
    [[nodiscard]] const File& file() const { return body_.file(); }
    void write(const std::vector<Block>& inputs) override;
    /// Warns of clipping, and closes the body.
    void finish() override;

  private:
    /// `region` is [channels, samples].
    template <class T> void write_as(const Region& region, const std::byte* data);
    uint64_t encode(double sample);

    Stage stage_;
    Body body_;
    File unfinished_; ///< frames that lack channels, where the body cannot hold them meanwhile
    Encoding encoding_;
    int64_t channels_;
    int64_t parts_; ///< of a sample: 2 for I and Q
    double full_scale_;
    int64_t count_ = 0;
    int64_t clipped_ = 0;
    double peak_ = 0;
};

} // namespace clweave::io
