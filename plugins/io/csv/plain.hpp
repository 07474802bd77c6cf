// The short way through rows of plain numbers, which cuts and parses in one sweep.
#pragma once

#include "layout.hpp"

namespace clweave::io {

class PlainRows {
  public:
    /// With `marks`, it notes them there.
    PlainRows(const CsvLayout& layout, const CsvOptions& options, DecimalMarks* marks);

    /// Passes up to `most` of the rows in memory, and returns how many. It stops before a row with
    /// anything out of the ordinary; the long way gives the same values for all that this one
    /// takes. Unless it `keeps` the rows, `values` needs room for only one.
    int64_t read(TextLines& text, int64_t most, std::byte* values, bool keeps) const;

  private:
    // These return the end of what they pass, or null where the long way must look at the row.
    template <class T> const char* pass_row(std::string_view rest, T* values, int64_t line) const;
    template <class T>
    const char* pass_number(std::string_view rest, T& value, int64_t line, size_t column) const;
    [[nodiscard]] const char* pass_text(const char* start) const;
    [[nodiscard]] const char* after_blanks(const char* at) const;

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
