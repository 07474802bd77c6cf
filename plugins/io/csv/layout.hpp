// What the first lines of a CSV file and the stage's options say about its table.
#pragma once

#include "lines.hpp"
#include "marks.hpp"
#include "options.hpp"

namespace clweave::io {

struct CsvLayout {
    char delimiter = ',';
    size_t width = 0;           ///< cells in each row, not counting empty ones at its end
    std::vector<size_t> chosen; ///< the columns of the result
    bool is_flat = false;       ///< [rows] and not [rows, columns]
    bool has_labels = false;    ///< the first column is text, so it may begin as a comment does
    DecimalMarks marks;         ///< of the first rows, in all columns
    std::string warning;
};

/// Leaves `text` at the first row of data.
CsvLayout read_csv_layout(TextLines& text, const CsvOptions& options);

} // namespace clweave::io
