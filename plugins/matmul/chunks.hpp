// Cutting a product: into blocks of its result, and where that is not enough, along k.
#pragma once

#include "methods.hpp"

#include <clweave/sdk/expand.hpp>
#include <clweave/sdk/split.hpp>

namespace clweave::matmul {

/// The product for which a chunk's variant is chosen.
Product deciding_product(const Stage& stage);

/// A block of batches, rows and columns needs all of k.
void split_block(const Stage& stage, Piece& piece);

/// Where even a small block does not fit with all of k, expands into a batch of shorter products
/// and their sum.
void expand_long_sum(const Stage& stage, Subgraph& graph, const Variant& variant);

} // namespace clweave::matmul
