// What the first lines of a CSV file and the stage's options say about its table.
#pragma once

#include "advice.hpp"
#include "marks.hpp"

#include <functional>

namespace clweave::io {

struct CsvLayout {
    char delimiter = ',';
    size_t width = 0;           ///< cells in each row, not counting empty ones at its end
    std::vector<size_t> chosen; ///< the columns of the result
    bool is_flat = false;       ///< [rows] and not [rows, columns]
    bool has_labels = false;    ///< the first column is text, so it may begin as a comment does
    DecimalMarks marks;         ///< of the first rows, in all columns
    bool is_labview = false;    ///< so a row may end in a comment, and headers may recur
    RowsAbove above;            ///< for advice, without its count
    std::vector<std::string> warnings; ///< some may be empty
};

/// Enough of the lines from the position on to tell a table by.
/// Of a pipe that has no more yet, it takes the lines so far if they `will_do`.
std::string_view sample_text(TextLines& text,
                             const std::function<bool(std::string_view)>& will_do = {});

/// Leaves `text` at the first row of data. For a pipe that `is_slow`, the first rows of numbers
/// will do for a sample.
CsvLayout read_csv_layout(TextLines& text, const CsvOptions& options, bool is_slow = false);

} // namespace clweave::io
