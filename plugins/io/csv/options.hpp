// What a stage says about a CSV file. Whatever it leaves open is found from the file.
#pragma once

#include "cells.hpp"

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

struct CsvOptions {
    Dtype dtype = Dtype::float64;
    bool is_dtype_given = false;
    std::vector<std::string> columns; ///< names or indices; none for all
    bool is_one_column = false;       ///< `columns` is not a list
    std::optional<bool> header;
    char delimiter = 0;
    NumberStyle style;
    std::optional<int64_t> skip;
    std::optional<int64_t> rows;
    std::optional<std::string> missing; ///< "skip", or a number of the dtype
    bool takes_short_way = true;        ///< off only to check it against the long one
};

} // namespace clweave::io
