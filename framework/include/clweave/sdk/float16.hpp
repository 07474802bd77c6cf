// Reading float16 on the host, for operations and formats that take it as it is stored.
#pragma once

#include <clweave/sdk/stage.hpp>

#include <bit>
#include <cstdint>

namespace clweave {

/// Exact, subnormals and a NaN's payload included.
inline float widen_float16(uint16_t half) {
    const uint32_t sign = (half & 0x8000U) << 16;
    const uint32_t rest = (half & 0x7fffU) << 13;
    const bool is_finite = (half & 0x7c00U) != 0x7c00U;
    // The exponents' biases differ by 127 - 15; multiplying also normalises a subnormal.
    const uint32_t size = is_finite ? std::bit_cast<uint32_t>(std::bit_cast<float>(rest) * 0x1p112F)
                                    : rest | 0x7f800000U;
    return std::bit_cast<float>(sign | size);
}

/// For a format whose files state their dtype: stored float16 is read as float32, unless `read` has
/// `dtype: float16`.
inline Dtype dtype_as_read(const Stage& stage, const std::string& name, Dtype stored) {
    const bool keeps = stage.has("dtype") && stage.dtype("dtype") == Dtype::float16;
    if (keeps && stored != Dtype::float16) {
        throw invalid("'", name, "' holds ", stored, "; remove 'dtype' and add a cast stage")
            .at("dtype");
    }
    return stored == Dtype::float16 && !keeps ? Dtype::float32 : stored;
}

} // namespace clweave
