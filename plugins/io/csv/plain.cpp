#include "plain.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <span>

namespace clweave::io {

/// A number that is digits * 10^exponent.
struct PlainRows::Decimal {
    std::string_view text;
    uint64_t digits = 0; ///< wrapped, where there are more than 19
    ptrdiff_t count = 0;
    ptrdiff_t exponent = 0;
    char mark = 0;
    bool is_integer = true;

    const char* add_digits(const char* at) {
        const char* first = at;
        uint64_t sum = digits;
        for (uint8_t digit = 0; (digit = static_cast<uint8_t>(*at - '0')) < 10; ++at) {
            sum = 10 * sum + digit;
        }
        digits = sum;
        count += at - first;
        return at;
    }

    /// Leaves `count` 0 if no such number starts there.
    [[gnu::always_inline]] Decimal(const char* start, char point, char comma) {
        const char* at = add_digits(start + (*start == '-' ? 1 : 0));
        if ((*at == point || *at == comma) && static_cast<uint8_t>(at[1] - '0') < 10) {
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
            for (; static_cast<uint8_t>(*at - '0') < 10 && at < first + 3; ++at) {
                power = 10 * power + (*at - '0');
            }
            exponent += is_down ? -power : power;
            count = at == first ? 0 : count;
            is_integer = false;
        }
        text = {start, at};
    }

    /// Where the digits and the power of ten are both exact, one operation rounds correctly.
    template <class T> [[nodiscard]] bool store(std::byte* to) const {
        static constexpr std::array powers{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                           1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
        constexpr ptrdiff_t exact_powers = sizeof(T) == sizeof(double) ? 22 : 10;
        T value = 0;
        if (count <= 19 && digits >> std::numeric_limits<T>::digits == 0 &&
            std::abs(exponent) <= exact_powers) {
            const auto whole = static_cast<T>(static_cast<int64_t>(digits));
            const auto power = static_cast<T>(powers[std::abs(exponent)]);
            value = exponent < 0 ? whole / power : whole * power;
            value *= static_cast<T>(1 - 2 * int{text[0] == '-'});
        } else if (!convert(value)) {
            return false;
        }
        std::memcpy(to, &value, sizeof value);
        return true;
    }

    template <class T> bool convert(T& value) const {
        if (mark != ',') {
            return std::from_chars(text.begin(), text.end(), value).ec == std::errc{};
        }
        std::array<char, 64> copy{};
        return text.size() <= copy.size() &&
               std::from_chars(copy.begin(),
                               std::ranges::replace_copy(text, copy.begin(), ',', '.').out, value)
                       .ec == std::errc{};
    }
};

PlainRows::PlainRows(const CsvLayout& layout, const CsvOptions& options, DecimalMarks* marks,
                     bool converts)
    : slots_(layout.width, unchosen), dtype_(options.dtype), delimiter_(layout.delimiter),
      point_(options.style.decimal == ',' ? ',' : '.'),
      comma_(options.style.decimal == 0 && delimiter_ != ',' ? ',' : point_),
      marks_(options.style.decimal == 0 ? marks : nullptr), converts_(converts),
      takes_wide_integers_(marks == nullptr || options.is_dtype_given) {
    bool applies =
        options.takes_short_way && (is_real(dtype_) || is_integer(dtype_)) && point_ != delimiter_;
    for (size_t k = 0; k < layout.chosen.size(); ++k) {
        applies =
            applies && std::exchange(slots_[layout.chosen[k]], static_cast<int32_t>(k)) == unchosen;
    }
    if (!applies) {
        slots_.clear();
    }
    for (const char c : {'\n', '\r', '#', '"', delimiter_, delimiter_ == ' ' ? '\t' : delimiter_}) {
        stops_[static_cast<uint8_t>(c)] = true;
    }
}

/// To the end of a cell that is not chosen, or null where the long way must look at it.
inline const char* PlainRows::pass_text(const char* at) const {
    const char* start = at;
    const bool has_quotes = *at == '"';
    if (has_quotes) {
        at += 1 + std::strcspn(at + 1, "\"\r\n");
        if (*at++ != '"') {
            return nullptr;
        }
    } else {
        while (!stops_[static_cast<uint8_t>(*at)]) {
            ++at;
        }
    }
    const bool is_word = *start >= 'A' || has_quotes;
    return (is_word && is_total_label(trim({start, at}))) || (delimiter_ == ' ' && at == start)
               ? nullptr
               : at;
}

[[gnu::always_inline]] inline bool PlainRows::store(const Decimal& number, std::byte* value) const {
    constexpr ptrdiff_t always_exact = 15;
    if (number.is_integer && number.count > 0 && number.count <= always_exact &&
        dtype_ == Dtype::float64) {
        const double whole = static_cast<double>(static_cast<int64_t>(number.digits)) *
                             (1 - 2 * int{number.text[0] == '-'});
        std::memcpy(value, &whole, sizeof whole);
        return true;
    }
    if (number.count == 0 ||
        (number.is_integer && number.count > always_exact && !takes_wide_integers_)) {
        return false;
    }
    if (is_real(dtype_)) {
        const bool is_wide = dtype_ == Dtype::float64;
        const bool is_in_range = number.count + number.exponent <= (is_wide ? 308 : 38);
        return (!converts_ && is_in_range) ||
               (is_wide ? number.store<double>(value) : number.store<float>(value));
    }
    const bool is_negative = number.text[0] == '-';
    const int64_t bits = 8 * size_of(dtype_) - (is_signed(dtype_) ? 1 : 0);
    if (!number.is_integer || number.count > 19 || (bits < 64 && number.digits >> bits != 0) ||
        (is_negative && is_unsigned(dtype_))) {
        return false;
    }
    const uint64_t pattern = is_negative ? ~number.digits + 1 : number.digits;
    std::memcpy(value, &pattern, size_of(dtype_));
    return true;
}

size_t PlainRows::read(std::string_view lines, int64_t line, std::byte* values) const {
    if (slots_.empty() || lines.empty() || (slots_[0] == unchosen && comment_mark(lines) > 0)) {
        return 0;
    }
    // Copies, since a store of bytes could otherwise change any member.
    const std::span<const int32_t> slots = slots_;
    const char delimiter = delimiter_;
    const auto after_blanks = [tab = delimiter == '\t' ? ' ' : '\t'](const char* at) {
        while (*at <= ' ' && (*at == ' ' || *at == tab)) {
            ++at;
        }
        return at;
    };
    const int64_t item = size_of(dtype_);
    const char* at = after_blanks(lines.data());
    for (size_t column = 0; column < slots.size(); ++column) {
        if (slots[column] == unchosen) {
            if (at = pass_text(at); at == nullptr) {
                return 0;
            }
        } else {
            const int quotes = *at == '"' ? 1 : 0;
            const Decimal number(at + quotes, point_, comma_);
            at = number.text.end() + quotes;
            if (!store(number, values + slots[column] * item) || (quotes > 0 && at[-1] != '"')) {
                return 0;
            }
            if (number.mark != 0 && marks_ != nullptr && !marks_->is_sure(number.mark)) {
                marks_->note(number.text, line, column + 1);
            }
        }
        if (*at == delimiter || (delimiter == ' ' && *at == '\t')) {
            at = after_blanks(at + 1);
        } else if (column + 1 < slots.size()) {
            return 0;
        }
    }
    if (*at != '\n' && *at != '\r') {
        return 0;
    }
    return at - lines.data() + (*at == '\r' && at + 1 < lines.end() && at[1] == '\n' ? 2 : 1);
}

} // namespace clweave::io
