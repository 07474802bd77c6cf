// How a file stores one sample, and the way from there to its value.
#pragma once

#include <clweave/sdk/format.hpp>

namespace clweave::io {

struct SampleCode {
    Dtype part = Dtype::float32; ///< of a real sample, or of I and of Q
    bool is_iq = true;
    bool big_endian = false;
    double zero = 0; ///< the integer that stands for 0

    /// For elements that are their own values.
    static SampleCode of(Dtype dtype, bool big_endian = false) {
        return {real_of(dtype), is_complex(dtype), big_endian};
    }

    /// A dtype as large as one sample.
    [[nodiscard]] Dtype stored() const;

    /// The dtype that the stage gets, and what is left for the device to do.
    [[nodiscard]] Contents contents(const FormatFile& file, const Shape& shape) const;

    /// Turns `count` stored samples at the start of `data` into `dtype`, which is no narrower.
    void decode(std::byte* data, int64_t count, Dtype dtype) const;
};

} // namespace clweave::io
