// The short way through rows of plain numbers, which cuts and parses in one sweep.
#pragma once

#include "layout.hpp"

#include <cmath>
#include <cstring>

#include <fast_float/fast_float.h>

namespace clweave::io {

class PlainRows {
  public:
    /// With `marks`, it notes them there.
    PlainRows(const CsvLayout& layout, const CsvOptions& options, DecimalMarks* marks)
        : slots_(layout.width, unchosen), chosen_(std::ssize(layout.chosen)), dtype_(options.dtype),
          is_labview_(layout.is_labview), delimiter_(layout.delimiter),
          stops_(cat(delimiter_, "#\t\r\n")),
          point_(options.style.decimal != 0                   ? options.style.decimal
                 : layout.marks.has(',') && delimiter_ != ',' ? ','
                                                              : '.'),
          marks_(options.style.decimal == 0 ? marks : nullptr),
          is_whole_(!layout.marks.has('.') && !layout.marks.has(',')),
          // The default float64 may round an integer, which draws a warning.
          largest_(marks == nullptr || options.is_dtype_given ? HUGE_VAL : 0x1p53) {
        bool applies = options.takes_short_way && (is_real(dtype_) || is_integer(dtype_)) &&
                       point_ != delimiter_;
        for (size_t k = 0; k < layout.chosen.size(); ++k) {
            applies = applies &&
                      std::exchange(slots_[layout.chosen[k]], static_cast<int32_t>(k)) == unchosen;
        }
        if (!applies) {
            slots_.clear();
        }
    }

    /// Passes up to `most` of the rows in memory, and returns how many. It stops before a row with
    /// anything out of the ordinary; the long way gives the same values for all that this one
    /// takes. Unless it `keeps` the rows, `values` needs room for only one.
    int64_t read(TextLines& text, int64_t most, std::byte* values, bool keeps) const {
        if (slots_.empty()) {
            return 0;
        }
        const std::string_view lines = text.lines();
        return with_real_type(
            dtype_, [&]<class T>(T) __attribute__((flatten)) {
                const char* at = lines.data();
                int64_t rows = 0;
                for (; rows < most && at < lines.end(); ++rows) {
                    const std::string_view rest(at, lines.end());
                    const bool is_words = slots_[0] == unchosen && !is_digit(*at) &&
                                          (comment_mark(rest) > 0 || (is_labview_ && *at >= 'A'));
                    T* row = reinterpret_cast<T*>(values) + (keeps ? rows * chosen_ : 0);
                    const char* end = is_words ? nullptr : pass_row(rest, row, text.line() + rows);
                    if (end == nullptr) {
                        break;
                    }
                    at = end + (*end == '\r' && end + 1 < lines.end() && end[1] == '\n' ? 2 : 1);
                }
                text.pass(at - lines.data(), rows);
                return rows;
            });
    }

  private:
    // These return the end of what they pass, or null where the long way must look at the row.
    template <class T> const char* pass_row(std::string_view rest, T* values, int64_t line) const {
        const char* at = after_blanks(rest.data(), delimiter_);
        for (size_t column = 0; column < slots_.size(); ++column) {
            const char* start = at;
            if (slots_[column] == unchosen) {
                at = pass_text(at);
            } else {
                const bool has_quotes = *at == '"';
                at = pass_number({has_quotes ? at + 1 : at, rest.end()}, values[slots_[column]],
                                 line, column);
                if (has_quotes && at != nullptr && *at++ != '"') {
                    return nullptr;
                }
            }
            if (at == nullptr || (delimiter_ == ' ' && at == start)) {
                return nullptr;
            }
            if (*at == delimiter_ || (delimiter_ == ' ' && *at == '\t')) {
                at = after_blanks(at + 1, delimiter_);
            } else if (column + 1 < slots_.size()) {
                return nullptr;
            }
        }
        return *at == '\n' || *at == '\r' ? at : nullptr;
    }

    template <class T>
    const char* pass_number(std::string_view rest, T& value, int64_t line, size_t column) const {
        const char* start = rest[0] == '+' && rest[1] != '-' ? &rest[1] : rest.data();
        if constexpr (std::is_integral_v<T>) {
            const auto [end, error] = std::from_chars(start, rest.end(), value);
            return error == std::errc{} ? end : nullptr;
        } else {
            if (int32_t whole = 0; is_whole_) {
                const auto [end, error] = std::from_chars(start, rest.end(), whole);
                if (error == std::errc{} && ends_cell(*end)) {
                    value = std::copysign(static_cast<T>(whole), *start == '-' ? T{-1} : T{1});
                    return end;
                }
            }
            const fast_float::parse_options style(fast_float::general, point_);
            const char* end = fast_float::from_chars_advanced(start, rest.end(), value, style).ptr;
            if (end == start || !is_digit(end[-1]) ||
                !(std::abs(value) < largest_ ||
                  (std::isfinite(value) && !is_wide_integer({start, end})))) {
                return nullptr;
            }
            if (marks_ != nullptr && !marks_->is_sure(point_) && ends_cell(*end)) {
                marks_->note({rest.data(), end}, line, column + 1);
            }
            return end;
        }
    }

    [[nodiscard]] const char* pass_text(const char* start) const {
        const bool has_quotes = *start == '"';
        const char* at = has_quotes ? start + 1 + std::strcspn(start + 1, "\"\r\n")
                                    : start + std::strcspn(start, stops_.c_str());
        if (has_quotes && *at++ != '"') {
            return nullptr;
        }
        const bool is_word = *start >= 'A' || has_quotes;
        return is_word && is_total_label(trim({start, at})) ? nullptr : at;
    }

    [[nodiscard]] bool ends_cell(char c) const {
        return c == delimiter_ || c == '\n' || c == '\r' || c == '\t' || c == '"';
    }

    static constexpr int32_t unchosen = -1;

    std::vector<int32_t> slots_; ///< each column's place among the values; empty if it takes no row
    int64_t chosen_;
    Dtype dtype_;
    bool is_labview_; ///< so a row that begins with a word is a header's
    char delimiter_;
    std::string stops_; ///< at which a cell of text may end
    char point_;        ///< the decimal mark that it takes
    DecimalMarks* marks_;
    bool is_whole_;  ///< the first rows have no fractions
    double largest_; ///< from which size on the long way must look at an integer read as real
};

} // namespace clweave::io
