// Guessing which mistake lies behind a YAML error.
#pragma once

#include "core/yaml.hpp"

#include <optional>

namespace clweave {

/// The fix for a mapping whose last key has no value.
const char* missing_value_hint(const YamlNode& map);

/// The first quote in [from, to) that has no partner, or that takes for its partner the opening
/// quote of a later line. The parser reports only the place where that stops making sense.
std::optional<size_t> unclosed_quote(const std::string& text, size_t from, size_t to);

/// The end of a message, for the parser's `cause` on this line.
std::string syntax_hint(const std::string& cause, const std::string& line);

} // namespace clweave
