// Lengths in kernel text. One that differs from file to file becomes an argument, so that the files
// share their programs. The lengths in the host's index arithmetic then become arguments too.
#pragma once

#include <clweave/sdk/text.hpp>

#include <bit>

namespace clweave::arrays {

/// Up to these, a length stays a constant: it is likely a frame's own, or a count of channels.
inline constexpr int64_t few_samples = 4096;
inline constexpr int64_t few_rows = 32;
/// Up to this, so does a power of two.
inline constexpr int64_t longest_round = 1 << 15;

/// A length that may not fit a clw_index stays a constant too.
inline bool is_argument(int64_t length, int64_t few) {
    return length > few && length < (1 << 30) &&
           (length > longest_round || !std::has_single_bit(static_cast<uint64_t>(length)));
}

/// An argument, however short or round the length is.
inline std::string argument_text(int64_t length) {
    return length < (1 << 30) ? cat("clw_length(", length, ')') : cat(length);
}

inline std::string length_text(int64_t length, int64_t few = few_samples) {
    return is_argument(length, few) ? argument_text(length) : cat(length);
}

/// Makes the host's arithmetic take this length as an argument, and the kernel's short ones too.
inline std::string stride_comment(int64_t length) {
    return cat("// A stride is ", argument_text(length), '\n');
}

} // namespace clweave::arrays
