// The bytes at which a cell may end.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace clweave::io {

/// Looks at 64 bytes at a time, so that one cell need not wait for the last.
class CellEnds {
  public:
    CellEnds(char delimiter, const char* start) : delimiter_(delimiter), start_(start) {}

    /// The first byte from `at` on that is the delimiter, a quote, # or a control character.
    /// One must follow, and 63 more bytes; `at` never moves back.
    [[gnu::always_inline]] const char* next(const char* at) {
        if (const ptrdiff_t passed = at - start_; passed < 64 && flags_ >> passed != 0) {
            return at + std::countr_zero(flags_ >> passed);
        }
        for (start_ = at; (flags_ = flags_at(start_)) == 0;) {
            start_ += 64;
        }
        return start_ + std::countr_zero(flags_);
    }

  private:
    [[nodiscard]] uint64_t flags_at(const char* at) const {
        using Bytes [[gnu::vector_size(16)]] = uint8_t;
        // The product gathers bit k of byte k in the top byte.
        const auto gather = [](uint64_t word) {
            return (word & 0x8040201008040201) * 0x0101010101010101 >> 56;
        };
        uint64_t flags = 0;
#pragma GCC unroll 4
        for (int k = 0; k < 64; k += 16) {
            Bytes bytes;
            std::memcpy(&bytes, at + k, sizeof bytes);
            const auto words = std::bit_cast<std::array<uint64_t, 2>>(
                (bytes < ' ') | ((bytes | 1) == '#') | (bytes == delimiter_));
            flags |= (gather(words[0]) | gather(words[1]) << 8) << k;
        }
        return flags;
    }

    uint8_t delimiter_;
    const char* start_;
    uint64_t flags_ = 0;
};

} // namespace clweave::io
