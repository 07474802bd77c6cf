// Errors and warnings as the user reads them.
#pragma once

#include <clweave/sdk/error.hpp>

namespace clweave {

/// "FILE:LINE:COLUMN: error: MESSAGE", then the line with the place underlined, then its notes.
std::string format_message(const Place& place, std::string_view severity, std::string_view message);

inline std::string format_error(const Error& error) {
    return format_message(error.place, "error", error.what());
}

/// Prints to standard error, once for each distinct place and text.
void warn(const std::string& message, const Place& place = {});

} // namespace clweave
