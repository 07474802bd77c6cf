// From the entries of `define` to descriptions of operations.
#pragma once

#include "registry/definitions.hpp"

namespace clweave {

/// The file's own definitions. Refuses those that use one another in a cycle.
std::vector<LoadedOperation> read_definitions(const DefinitionFile& file);

/// `chain` runs from a definition to one that uses it again.
std::string cycle_text(const std::vector<std::string>& chain);

} // namespace clweave
