// The first rows of a file, cut at the delimiter that makes the best table of them.
#pragma once

#include "options.hpp"

namespace clweave::io {

/// The kinds of a row's cells.
struct CellKinds : std::vector<CellKind> {
    [[nodiscard]] size_t find(CellKind kind) const {
        return std::ranges::find(*this, kind) - begin();
    }
    [[nodiscard]] bool has(CellKind kind) const { return find(kind) < size(); }
    [[nodiscard]] size_t count(CellKind kind) const { return std::ranges::count(*this, kind); }

    /// How many are of this kind in a column where `usual` has that one. Past its end, it has gaps.
    [[nodiscard]] size_t count(CellKind kind, const CellKinds& usual, CellKind usual_kind) const {
        size_t column = 0;
        return std::ranges::count_if(*this, [&](CellKind own) {
            return (column < usual.size() ? usual[column++] : CellKind::missing) == usual_kind &&
                   own == kind;
        });
    }
};

struct SampleRow : CsvRow {
    CellKinds kinds;
    size_t end = 0; ///< within the sample's text
    int64_t line = 0;
    bool is_comment = false; ///< its cells are then what follows the mark

    [[nodiscard]] bool has(CellKind kind) const { return kinds.has(kind); }
    /// How much it says of the table. One that begins with a name, as "Rate,1000" does, may be an
    /// instrument's setting.
    [[nodiscard]] size_t weight() const {
        return is_comment || !has(CellKind::number) ? 0 : kinds[0] == CellKind::name ? 1 : 64;
    }
};

struct CsvSample {
    char delimiter = ',';
    std::vector<SampleRow> rows; ///< without the empty ones
    size_t width = 0;            ///< the cells of a usual row
    CellKinds columns;           ///< the usual kind of each, without empty ones at the end
    int64_t open_quote = 0;      ///< the line of one that ended the sample

    /// Has a cell for each column, and no more than a usual row.
    [[nodiscard]] bool fits(const SampleRow& row) const {
        return row.cells.size() >= columns.size() && row.extent() <= width;
    }

    /// Its numbers in columns of numbers.
    [[nodiscard]] size_t numbers(const SampleRow& row) const {
        return row.kinds.count(CellKind::number, columns, CellKind::number);
    }

    /// Its names in columns of numbers or dates.
    [[nodiscard]] size_t strays(const SampleRow& row) const {
        return row.kinds.count(CellKind::name, columns, CellKind::number) +
               row.kinds.count(CellKind::name, columns, CellKind::other);
    }

    [[nodiscard]] bool is_data(const SampleRow& row) const {
        return !row.is_comment && fits(row) && numbers(row) > 0 && strays(row) == 0;
    }

    [[nodiscard]] bool is_names(const SampleRow& row) const {
        return fits(row) && numbers(row) == 0 && row.has(CellKind::name);
    }

    /// The index of the first row that is data, or the number of rows.
    [[nodiscard]] size_t first_data() const {
        return std::ranges::find_if(rows, [&](const auto& row) { return is_data(row); }) -
               rows.begin();
    }
};

/// The cells point into `text`, which is whole lines from line number `line` on.
CsvSample take_sample(std::string_view text, int64_t line, const CsvOptions& options);
CsvSample cut_sample(std::string_view text, int64_t line, char delimiter, NumberStyle style,
                     bool is_labview = false);

} // namespace clweave::io
