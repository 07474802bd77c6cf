// What the first lines of a CSV file and the stage's options say about its columns.
#pragma once

#include "csv_cells.hpp"

#include <clweave/sdk/stage.hpp>

namespace clweave::io {

struct CsvLayout {
    size_t width = 0;           ///< cells in each row
    std::vector<size_t> chosen; ///< the columns of the result
    bool is_flat = false;       ///< [rows] and not [rows, columns]
};

/// Leaves `cells` after the header, if there is one.
CsvLayout read_csv_layout(CsvCells& cells, const Stage& stage);

/// Why a cell does not parse as `dtype`, and what to do.
std::string explain_bad_cell(std::string_view text, Dtype dtype);

} // namespace clweave::io
