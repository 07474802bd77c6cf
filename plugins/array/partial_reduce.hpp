// A long reduction as stages over [outer, count, inner] that split into chunks.
#pragma once

#include "passes.hpp"

#include <clweave/sdk.hpp>

namespace clweave::arrays {

/// From the option `fn`.
Function function_of(const Stage& stage);

/// Adds nothing where one launch does well. The runs of rows that are combined first follow from
/// the shape, unless they would not fit the memory.
void expand_into_parts(const Stage& stage, const Combiner& combiner, const Layout& layout,
                       Subgraph& graph);

void add_partial_reductions(Plugin& plugin);

} // namespace clweave::arrays
