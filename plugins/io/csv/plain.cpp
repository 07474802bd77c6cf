#include "plain.hpp"

#include "cell_ends.hpp"

#include <cmath>
#include <span>

#include <fast_float/fast_float.h>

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

template <class T>
[[gnu::always_inline, gnu::flatten]] inline bool parse_whole(const char* start, const char* end,
                                                             T& value) {
    const auto [stop, error] = std::from_chars(start, end, value);
    return stop == end && error == std::errc{};
}

/// What became of a chosen cell. The long way must look at an odd one.
enum class Taken { odd, whole, real };

template <class T> struct TakeReal {
    T* values; ///< null only to check
    char point;
    bool is_whole;
    double largest;

    [[gnu::always_inline]] Taken operator()(const char* start, const char* end,
                                            int64_t index) const {
        T value = 0;
        Taken taken = Taken::real;
        if (int32_t whole = 0; is_whole && parse_whole(start, end, whole)) {
            taken = Taken::whole;
            value = std::copysign(static_cast<T>(whole), *start == '-' ? T{-1} : T{1});
        } else if (const fast_float::parse_options style(fast_float::general, point);
                   fast_float::from_chars_advanced(start, end, value, style).ptr != end ||
                   start == end || !is_digit(end[-1])) {
            return Taken::odd;
        }
        if (values != nullptr) {
            values[index] = value;
        }
        const bool fits =
            std::abs(value) < largest || (std::isfinite(value) && !is_wide_integer({start, end}));
        return fits ? taken : Taken::odd;
    }
};

struct TakeInteger {
    std::byte* values; ///< null only to check
    int64_t bytes;
    bool has_sign;

    [[gnu::always_inline]] Taken operator()(const char* start, const char* end,
                                            int64_t index) const {
        int64_t value = 0;
        const bool is_whole = parse_whole(start, end, value);
        if (values != nullptr) {
            std::memcpy(values + index * bytes, &value, bytes);
        }
        const int64_t above = value >> (8 * bytes - (has_sign || bytes == 8 ? 1 : 0));
        return is_whole && (above == 0 || (has_sign && above == -1)) ? Taken::whole : Taken::odd;
    }
};

} // namespace

PlainRows::PlainRows(const CsvLayout& layout, const CsvOptions& options, DecimalMarks* marks)
    : slots_(layout.width, unchosen), chosen_(std::ssize(layout.chosen)), dtype_(options.dtype),
      is_labview_(layout.is_labview), delimiter_(layout.delimiter),
      point_(options.style.decimal != 0                      ? options.style.decimal
             : layout.marks.has_comma() && delimiter_ != ',' ? ','
                                                             : '.'),
      marks_(options.style.decimal == 0 ? marks : nullptr),
      is_whole_(!layout.marks.has_point() && !layout.marks.has_comma()),
      // The default float64 may round an integer, which draws a warning.
      largest_(marks == nullptr || options.is_dtype_given ? HUGE_VAL : 0x1p53) {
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
template <class Take> class PlainRows::Sweep {
  public:
    Sweep(const PlainRows& table, TextLines& text, Take take)
        : table_(table), text_(text), take_(take), slots_(table.slots_),
          delimiter_(table.delimiter_), ends_(delimiter_, text.lines().data()) {}

    [[gnu::always_inline]] int64_t run(int64_t most) {
        const std::string_view lines = text_.lines();
        const char* at = lines.data();
        for (; rows_ < most && at < lines.end(); ++rows_) {
            const bool is_words =
                slots_[0] == unchosen && !is_digit(*at) &&
                (comment_mark({at, lines.end()}) > 0 || (table_.is_labview_ && *at >= 'A'));
            const char* end = is_words ? nullptr : pass_row(after_blanks(at));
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
        const bool has_quotes = *at == '"';
        if (has_quotes) [[unlikely]] {
            ++at;
        }
        const char* end = ends_.next(at);
        const char* start = *at == '+' && at[1] != '-' ? at + 1 : at;
        const Taken taken = take_(start, end, rows_ * table_.chosen_ + slots_[column]);
        if (taken == Taken::odd || (has_quotes && *end != '"')) {
            return nullptr;
        }
        DecimalMarks* marks = table_.marks_;
        if (taken == Taken::real && marks != nullptr && !marks->is_sure(table_.point_) &&
            std::find(at, end, table_.point_) != end) {
            marks->note({at, end}, text_.line() + rows_, column + 1);
        }
        return has_quotes ? end + 1 : end;
    }

    const PlainRows& table_;
    TextLines& text_;
    Take take_;
    std::span<const int32_t> slots_;
    char delimiter_;
    CellEnds ends_;
    int64_t rows_ = 0;
};

int64_t PlainRows::read(TextLines& text, int64_t most, std::byte* values) const {
    const auto sweep = [&]<class Take>(Take take) {
        return Sweep<Take>(*this, text, take).run(most);
    };
    const auto sweep_reals = [&]<class T>(T* to) {
        return sweep(TakeReal<T>{to, point_, is_whole_, largest_});
    };
    return slots_.empty()      ? 0
           : !is_real(dtype_)  ? sweep(TakeInteger{values, size_of(dtype_), is_signed(dtype_)})
           : is_double(dtype_) ? sweep_reals(reinterpret_cast<double*>(values))
                               : sweep_reals(reinterpret_cast<float*>(values));
}

} // namespace clweave::io
