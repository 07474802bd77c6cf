#include "plain.hpp"

#include "decimal.hpp"

#include <span>

namespace clweave::io {
namespace {

/// Finds where cells may end, 64 bytes at a time, so that one cell need not wait for the last.
class CellEnds {
  public:
    CellEnds(char delimiter, const char* start) : delimiter_(delimiter), start_(start) {}

    /// The first byte from `at` on that is the delimiter, a quote, # or a control character.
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
            return (word & 0x8040201008040201) * each_byte(1) >> 56;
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

/// To the end of a cell that is not chosen, or null where the long way must look at it.
[[gnu::always_inline]] inline const char* pass_text(const char* start, CellEnds& ends) {
    const char* at = start;
    const bool has_quotes = *at == '"';
    if (has_quotes) {
        at += 1 + std::strcspn(at + 1, "\"\r\n");
        if (*at++ != '"') {
            return nullptr;
        }
    } else {
        at = ends.next(at);
    }
    const bool is_word = *start >= 'A' || has_quotes;
    return is_word && is_total_label(trim({start, at})) ? nullptr : at;
}

// What becomes of a chosen number. Each returns false for one that the long way must look at.

/// A survey need not round a real number to know that it fits.
struct CheckReal {
    ptrdiff_t most_digits;

    bool operator()(const Decimal& number, int64_t /*index*/) const {
        return number.count + number.exponent <= most_digits;
    }
};

template <class T> struct StoreReal {
    std::byte* values;

    [[gnu::always_inline]] bool operator()(const Decimal& number, int64_t index) const {
        T value = 0;
        const bool fits = number.round_to(value);
        std::memcpy(values + index * sizeof value, &value, sizeof value);
        return fits;
    }
};

struct StoreInteger {
    std::byte* values; ///< null only to check
    int64_t bytes;
    bool has_sign;

    bool operator()(const Decimal& number, int64_t index) const {
        const uint64_t most = UINT64_MAX >> (64 - 8 * bytes + (has_sign ? 1 : 0));
        const uint64_t bits = number.is_negative() ? ~number.digits + 1 : number.digits;
        if (values != nullptr) {
            std::memcpy(values + index * bytes, &bits, bytes);
        }
        return number.is_integer && number.count <= 19 && number.digits <= most &&
               (has_sign || !number.is_negative());
    }
};

} // namespace

PlainRows::PlainRows(const CsvLayout& layout, const CsvOptions& options, DecimalMarks* marks)
    : slots_(layout.width, unchosen), chosen_(std::ssize(layout.chosen)), dtype_(options.dtype),
      delimiter_(layout.delimiter), point_(options.style.decimal == ',' ? ',' : '.'),
      comma_(options.style.decimal == 0 && delimiter_ != ',' ? ',' : point_),
      marks_(options.style.decimal == 0 ? marks : nullptr),
      // Beyond 15 digits, the default float64 may round an integer, which draws a warning.
      longest_integer_(marks == nullptr || options.is_dtype_given ? PTRDIFF_MAX : 15) {
    bool applies =
        options.takes_short_way && (is_real(dtype_) || is_integer(dtype_)) && point_ != delimiter_;
    for (size_t k = 0; k < layout.chosen.size(); ++k) {
        applies =
            applies && std::exchange(slots_[layout.chosen[k]], static_cast<int32_t>(k)) == unchosen;
    }
    if (!applies) {
        slots_.clear();
    }
}

template <class Store>
int64_t PlainRows::read_with(TextLines& text, int64_t most, Store store) const {
    // Copies, since a store of bytes could otherwise change any member.
    const std::span<const int32_t> slots = slots_;
    const char delimiter = delimiter_;
    const char point = point_;
    const char comma = comma_;
    const auto after_blanks = [tab = delimiter == '\t' ? ' ' : '\t'](const char* at) {
        while (*at <= ' ' && (*at == ' ' || *at == tab))
            [[unlikely]] { ++at; }
        return at;
    };
    const std::string_view lines = text.lines();
    CellEnds ends(delimiter, lines.data());
    int64_t rows = 0;
    const auto pass_number = [&](const char* at, size_t column) -> const char* {
        const bool has_quotes = *at == '"';
        if (has_quotes) [[unlikely]] {
            ++at;
        }
        const Decimal number(at, point, comma);
        // No number holds such a byte, so it fills its cell unless it ends sooner.
        at = ends.next(at);
        if (number.count == 0 || number.text.end() < at ||
            (number.is_integer && number.count > longest_integer_) ||
            !store(number, rows * chosen_ + slots[column]) || (has_quotes && *at++ != '"')) {
            return nullptr;
        }
        if (number.mark != 0 && marks_ != nullptr && !marks_->is_sure(number.mark)) [[unlikely]] {
            marks_->note(number.text, text.line() + rows, column + 1);
        }
        return at;
    };
    const auto line_end = [&](const char* at) -> const char* {
        at = after_blanks(at);
        for (size_t column = 0; column < slots.size(); ++column) {
            const char* start = at;
            at = slots[column] == unchosen ? pass_text(at, ends) : pass_number(at, column);
            if (at == nullptr || (delimiter == ' ' && at == start)) {
                return nullptr;
            }
            if (*at == delimiter || (delimiter == ' ' && *at == '\t')) {
                at = after_blanks(at + 1);
            } else if (column + 1 < slots.size()) {
                return nullptr;
            }
        }
        return *at == '\n' || *at == '\r' ? at : nullptr;
    };
    const char* at = lines.data();
    for (; rows < most && at < lines.end(); ++rows) {
        const bool is_comment =
            slots[0] == unchosen && !is_digit(*at) && comment_mark({at, lines.end()}) > 0;
        const char* end = is_comment ? nullptr : line_end(at);
        if (end == nullptr) {
            break;
        }
        at = end + (*end == '\r' && end + 1 < lines.end() && end[1] == '\n' ? 2 : 1);
    }
    text.pass(at - lines.data(), rows);
    return rows;
}

int64_t PlainRows::read(TextLines& text, int64_t most, std::byte* values) const {
    if (slots_.empty()) {
        return 0;
    }
    if (is_real(dtype_)) {
        const bool is_wide = dtype_ == Dtype::float64;
        return values == nullptr ? read_with(text, most, CheckReal{is_wide ? 308 : 38})
               : is_wide         ? read_with(text, most, StoreReal<double>{values})
                                 : read_with(text, most, StoreReal<float>{values});
    }
    return read_with(text, most, StoreInteger{values, size_of(dtype_), is_signed(dtype_)});
}

} // namespace clweave::io
