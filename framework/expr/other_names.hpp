// Functions that NumPy or SciPy has and the language lacks.
#pragma once

#include <optional>
#include <string>

namespace clweave {

/// The end of the message for such a name. A name that looks like it is another computation.
std::optional<std::string> function_advice(const std::string& name);

} // namespace clweave
