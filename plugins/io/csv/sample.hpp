// The first rows of a file, cut at the delimiter that makes the best table of them.
#pragma once

#include "options.hpp"

namespace clweave::io {

struct SampleRow : CsvRow {
    std::vector<CellKind> kinds;
    size_t end = 0; ///< within the sample's text
    int64_t line = 0;
    bool is_comment = false; ///< its cells are then what follows the mark

    [[nodiscard]] bool has(CellKind kind) const { return std::ranges::count(kinds, kind) > 0; }
    /// How much it says of the table. One that begins with a name, as "Rate,1000" does, may be an
    /// instrument's setting.
    [[nodiscard]] size_t weight() const;
};

struct CsvSample {
    char delimiter = ',';
    std::vector<SampleRow> rows;   ///< without the empty ones
    size_t width = 0;              ///< the cells of a usual row
    std::vector<CellKind> columns; ///< the usual kind of each, without empty ones at the end
    int64_t open_quote = 0;        ///< the line of one that ended the sample

    /// Has a cell for each column, and no more than a usual row.
    [[nodiscard]] bool fits(const SampleRow& row) const;
    /// Its numbers in columns of numbers.
    [[nodiscard]] size_t numbers(const SampleRow& row) const;
    /// Its names in columns of numbers or dates.
    [[nodiscard]] size_t strays(const SampleRow& row) const;

    [[nodiscard]] bool is_data(const SampleRow& row) const {
        return !row.is_comment && fits(row) && numbers(row) > 0 && strays(row) == 0;
    }

    [[nodiscard]] bool is_names(const SampleRow& row) const {
        return fits(row) && numbers(row) == 0 && row.has(CellKind::name);
    }

    /// The index of the first row that is data, or the number of rows.
    [[nodiscard]] size_t first_data() const;
};

/// The cells point into `text`, which is whole lines from line number `line` on.
CsvSample take_sample(std::string_view text, int64_t line, const CsvOptions& options);
CsvSample cut_sample(std::string_view text, int64_t line, char delimiter, NumberStyle style);
/// From the line of names to the end of the first segment, without the column of comments.
CsvSample labview_sample(std::string_view text, int64_t line, char delimiter, NumberStyle style);

} // namespace clweave::io
