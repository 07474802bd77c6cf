// Products whose inputs allow a faster method: 8-bit samples, or one array on both sides. Only the
// whole graph shows that, so they expand into private operations whose options keep it for chunks.
#pragma once

#include "product.hpp"

#include <clweave/sdk/expand.hpp>

namespace clweave::matmul {

inline bool is_special(const Product& p) { return p.keeps_matrices_whole || p.a.bytes.step != 0; }

/// Returns whether it expanded the stage.
bool expand_special(const Stage& stage, Subgraph& graph);

} // namespace clweave::matmul
