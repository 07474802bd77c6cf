// Options that read a file's table, for the message about a line that does not belong in it.
#pragma once

#include "sample.hpp"

#include <span>

namespace clweave::io {

/// What was taken for the table before that line.
struct RowsAbove {
    int64_t count = 0;
    CellKinds kinds;                ///< of the first of them
    std::vector<std::string> names; ///< of the header
    bool has_settings = false;      ///< rows such as "Rate,1000" stand above the header
};

/// Whether the first of the rows has settings in some columns and samples in others, as
/// Tektronix's have.
bool has_settings_beside(std::span<const SampleRow> rows);

/// The end of a message about the first of the rows, from "; " on. It gives a number for `skip` or
/// `rows` only where the lines that this leaves out are unlike the table.
std::string way_to_table(std::span<const SampleRow> rows, const RowsAbove& above,
                         const CsvOptions& options);

} // namespace clweave::io
