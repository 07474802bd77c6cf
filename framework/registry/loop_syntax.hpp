// The loop, described as an operation for help and for the schema.
#pragma once

#include "registry/registry.hpp"

namespace clweave {

LoadedOperation loop_description();

} // namespace clweave
