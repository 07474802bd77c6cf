// The option `columns`: names, indices and ranges.
#pragma once

#include "head.hpp"

namespace clweave::io {

/// A range of columns, written as Python's slices are: "6:", "-3:", "0:8:2".
struct ColumnRange {
    std::optional<int64_t> start;
    std::optional<int64_t> stop;
    int64_t step = 1;

    static std::optional<ColumnRange> parse(const std::string& text);

    /// How many it takes of any table that is wide enough, if that is one number.
    [[nodiscard]] std::optional<int64_t> count() const;
};

struct ChosenColumns {
    std::vector<size_t> indices;
    bool has_range = false;
    std::string warning;
};

/// A name wins over an index or a range.
ChosenColumns choose_columns(const CsvSample& sample, const TableHead& head, size_t width,
                             const CsvOptions& options, const std::string& file);

} // namespace clweave::io
