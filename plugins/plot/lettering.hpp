// Making users' text fit to draw.
#pragma once

#include <string>

namespace clweave::plot {

/// One line that Cairo and XML both accept: control characters become spaces, and whatever is not
/// a character in UTF-8 becomes U+FFFD.
std::string printable(const std::string& text);

/// The printable text, cut short with an ellipsis if it is wider than `room`.
std::string fitted(const std::string& text, double size, double room);

} // namespace clweave::plot
