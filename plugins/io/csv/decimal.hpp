// A plain number in text, found and converted without a branch for each digit.
#pragma once

#include "../common/numbers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

namespace clweave::io {

/// A number that is digits * 10^exponent.
class Decimal {
  public:
    std::string_view text;
    uint64_t digits = 0; ///< wrapped, where there are more than 19
    ptrdiff_t count = 0;
    ptrdiff_t exponent = 0;
    char mark = 0;
    bool is_integer = true;

    /// Leaves `count` 0 if no such number starts there. A line end must follow, and 8 more bytes.
    [[gnu::always_inline]] Decimal(const char* start, char point, char comma) {
        const char* at = add_digits(start + (*start == '-' ? 1 : 0));
        if ((*at == point || *at == comma) && is_digit(at[1])) {
            mark = *at;
            const char* first = at + 1;
            at = add_digits(first);
            exponent = first - at;
            is_integer = false;
        }
        if ((*at | 0x20) == 'e') {
            const bool is_down = at[1] == '-';
            const char* first = at += is_down || at[1] == '+' ? 2 : 1;
            ptrdiff_t power = 0;
            for (; is_digit(*at) && at < first + 3; ++at) {
                power = 10 * power + (*at - '0');
            }
            exponent += is_down ? -power : power;
            count = at == first ? 0 : count;
            is_integer = false;
        }
        text = {start, at};
    }

    /// A whole cell as an integer of up to 8 digits, which takes one step. Leaves `count` 0 if it
    /// is not.
    [[gnu::always_inline]] explicit Decimal(std::string_view cell) : text(cell) {
        const size_t sign = *cell.data() == '-' ? 1 : 0;
        const size_t length = cell.size() - sign;
        const uint64_t word = digit_values(cell.data() + sign) << (64 - 8 * length) % 64;
        if ((above_nine(word) | (length - 1) / 8) == 0) {
            digits = join_digits(word);
            count = static_cast<ptrdiff_t>(length);
        }
    }

    [[nodiscard]] bool is_negative() const { return text[0] == '-'; }

    /// Where the digits and the power of ten are both exact, one operation rounds correctly.
    template <class T> [[gnu::always_inline]] bool round_to(T& value) const {
        static constexpr std::array powers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                           1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
        static constexpr std::array<T, 2> signs{1, -1};
        constexpr ptrdiff_t exact_powers = sizeof(T) == sizeof(double) ? 22 : 10;
        if (count > 19 || digits >> std::numeric_limits<T>::digits != 0 ||
            std::abs(exponent) > exact_powers) {
            return convert(text, mark, value);
        }
        value = static_cast<T>(static_cast<int64_t>(digits)) * signs[is_negative() ? 1 : 0];
        if (exponent != 0) {
            const auto power = static_cast<T>(powers[std::abs(exponent)]);
            value = exponent < 0 ? value / power : value * power;
        }
        return true;
    }

  private:
    static constexpr uint64_t each_byte(uint64_t value) { return value * 0x0101010101010101; }

    /// Of eight bytes, with the first in the word's lowest.
    static uint64_t digit_values(const char* at) {
        uint64_t word = 0;
        std::memcpy(&word, at, sizeof word);
        return word ^ each_byte('0');
    }

    /// Sets such a byte's top bit. A carry spoils only the bytes after it.
    static uint64_t above_nine(uint64_t word) {
        return ((word + each_byte(0x76)) | word) & each_byte(0x80);
    }

    [[gnu::always_inline]] const char* add_digits(const char* at) {
        static constexpr std::array<uint64_t, 9> powers{1,      10,      100,      1000,     10000,
                                                        100000, 1000000, 10000000, 100000000};
        for (;;) {
            const uint64_t word = digit_values(at);
            if (const uint64_t others = above_nine(word); others != 0) {
                const unsigned length = static_cast<unsigned>(std::countr_zero(others)) / 8;
                digits = digits * powers[length] + join_digits(word << 8 << (56 - 8 * length));
                count += length;
                return at + length;
            }
            digits = digits * powers[8] + join_digits(word);
            count += 8;
            at += 8;
        }
    }

    /// Joins eight digits into pairs, the pairs into fours, and those into one number.
    static uint64_t join_digits(uint64_t word) {
        word = word * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
        word = word * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;
        return word * (uint64_t{10000} << 32 | 1) >> 32;
    }

    template <class T> static bool convert(std::string_view number, char decimal, T& value) {
        if (decimal != ',') {
            return std::from_chars(number.begin(), number.end(), value).ec == std::errc{};
        }
        std::array<char, 64> copy{};
        return number.size() <= copy.size() &&
               std::from_chars(copy.begin(),
                               std::ranges::replace_copy(number, copy.begin(), ',', '.').out, value)
                       .ec == std::errc{};
    }
};

} // namespace clweave::io
