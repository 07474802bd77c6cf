// Filling the holes of a kernel template.
#pragma once

#include <clweave/sdk/code.hpp>

namespace clweave {

/// Replaces each {{name}}. A hole with no value, or a value with no hole, is an error.
/// Values are not searched for further holes.
std::string fill_template(std::string_view text, const std::vector<Hole>& holes);

} // namespace clweave
