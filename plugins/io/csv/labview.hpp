// LabVIEW's measurement files. A header of settings ends with the names, from X_Value to Comment,
// and may come again before each segment. The last column is mostly absent, and the first may be
// empty.
#pragma once

#include "sample.hpp"

namespace clweave::io {

/// Where in whole lines the names are that end such a header, or npos.
inline size_t find_labview_names(std::string_view lines) {
    const size_t at =
        lines.find("X_Value", std::min(lines.find("***End_of_Header***"), lines.size()));
    return at != lines.npos && (lines[at - 1] == '\n' || lines[at - 1] == '\r') &&
                   (lines[at + 7] == '\t' || lines[at + 7] == ',' || lines[at + 7] == ';')
               ? at
               : lines.npos;
}

/// Keeps the rows from the names to the end of the first segment, without the column of comments.
inline void keep_labview_segment(std::vector<SampleRow>& rows) {
    std::ranges::fill(rows[0].kinds, CellKind::name);
    const size_t names = rows[0].extent();
    const bool has_remarks = names > 1 && (rows[0].cells[names - 1] == "Comment" ||
                                           (rows.size() > 1 && rows[1].cells.size() == names - 1));
    const auto opens_header = [](const SampleRow& row) {
        return !row.is_comment && row.kinds[0] == CellKind::name;
    };
    rows.erase(std::find_if(rows.begin() + 1, rows.end(), opens_header), rows.end());
    for (SampleRow& row : rows) {
        row.cells.resize(std::min(row.cells.size(), has_remarks ? names - 1 : names));
        row.kinds.resize(row.cells.size());
    }
}

} // namespace clweave::io
