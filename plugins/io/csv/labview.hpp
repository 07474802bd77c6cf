// LabVIEW's measurement files. A header of settings ends with the names, from X_Value to Comment,
// and may come again before each segment. The last column is mostly absent, and the first may be
// empty.
#pragma once

#include "lines.hpp"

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

/// Passes whole lines of that many bytes.
inline void pass_lines(TextLines& text, size_t bytes) {
    for (size_t length = 0; bytes > 0; bytes -= length) {
        text.pass(length = line_length(text.lines()), 1);
    }
}

} // namespace clweave::io
