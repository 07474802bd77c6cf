#include "plain.hpp"

#include "cell_ends.hpp"
#include "decimal.hpp"

#include <span>

namespace clweave::io {
namespace {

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

    [[gnu::always_inline]] bool operator()(const Decimal& number, int64_t /*index*/) const {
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

    [[gnu::always_inline]] bool operator()(const Decimal& number, int64_t index) const {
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

/// One pass over the lines in memory. It copies what it needs for every cell, since a store of
/// bytes could otherwise change any of it.
template <class Store> class PlainRows::Sweep {
  public:
    Sweep(const PlainRows& table, TextLines& text, Store store)
        : table_(table), text_(text), store_(store), slots_(table.slots_),
          delimiter_(table.delimiter_), point_(table.point_), comma_(table.comma_),
          ends_(delimiter_, text.lines().data()) {}

    [[gnu::always_inline]] int64_t run(int64_t most) {
        const std::string_view lines = text_.lines();
        const char* at = lines.data();
        for (; rows_ < most && at < lines.end(); ++rows_) {
            const bool is_comment =
                slots_[0] == unchosen && !is_digit(*at) && comment_mark({at, lines.end()}) > 0;
            const char* end = is_comment ? nullptr : pass_row(after_blanks(at));
            if (end == nullptr) {
                break;
            }
            at = end + (*end == '\r' && end + 1 < lines.end() && end[1] == '\n' ? 2 : 1);
        }
        text_.pass(at - lines.data(), rows_);
        return rows_;
    }

  private:
    [[gnu::always_inline]] const char* after_blanks(const char* at) const {
        while (*at <= ' ' && (*at == ' ' || (*at == '\t' && delimiter_ != '\t'))) {
            ++at;
        }
        return at;
    }

    /// To the line's end, or null where the long way must look at it.
    [[gnu::always_inline]] const char* pass_row(const char* at) {
        for (size_t column = 0; column < slots_.size(); ++column) {
            const char* start = at;
            at = slots_[column] == unchosen ? pass_text(at, ends_) : pass_number(at, column);
            if (at == nullptr || (delimiter_ == ' ' && at == start)) {
                return nullptr;
            }
            if (*at == delimiter_ || (delimiter_ == ' ' && *at == '\t')) {
                at = after_blanks(at + 1);
            } else if (column + 1 < slots_.size()) {
                return nullptr;
            }
        }
        return *at == '\n' || *at == '\r' ? at : nullptr;
    }

    [[gnu::always_inline]] const char* pass_number(const char* at, size_t column) {
        // Apart, so that finding the next cell does not wait for this test.
        if (*at == '"') [[unlikely]] {
            const char* end = ends_.next(at + 1);
            return *end == '"' && take_number({at + 1, end}, column) ? end + 1 : nullptr;
        }
        const char* end = ends_.next(at);
        return take_number({at, end}, column) ? end : nullptr;
    }

    /// No number holds a byte that could end a cell, so none is longer than `cell`.
    [[gnu::always_inline]] bool take_number(std::string_view cell, size_t column) {
        const int64_t index = rows_ * table_.chosen_ + slots_[column];
        if (const Decimal whole(cell); whole.count > 0) {
            return store_(whole, index);
        }
        const Decimal number(cell.data(), point_, comma_);
        if (number.count == 0 || number.text.size() < cell.size() ||
            (number.is_integer && number.count > table_.longest_integer_) ||
            !store_(number, index)) {
            return false;
        }
        if (number.mark != 0 && table_.marks_ != nullptr && !table_.marks_->is_sure(number.mark))
            [[unlikely]] {
            table_.marks_->note(cell, text_.line() + rows_, column + 1);
        }
        return true;
    }

    const PlainRows& table_;
    TextLines& text_;
    Store store_;
    std::span<const int32_t> slots_;
    char delimiter_;
    char point_;
    char comma_;
    CellEnds ends_;
    int64_t rows_ = 0;
};

int64_t PlainRows::read(TextLines& text, int64_t most, std::byte* values) const {
    if (slots_.empty()) {
        return 0;
    }
    const auto sweep = [&]<class Store>(Store store) {
        return Sweep<Store>(*this, text, store).run(most);
    };
    if (is_real(dtype_)) {
        const bool is_wide = dtype_ == Dtype::float64;
        return values == nullptr ? sweep(CheckReal{is_wide ? 308 : 38})
               : is_wide         ? sweep(StoreReal<double>{values})
                                 : sweep(StoreReal<float>{values});
    }
    return sweep(StoreInteger{values, size_of(dtype_), is_signed(dtype_)});
}

} // namespace clweave::io
