// Cutting a product: into blocks of its result, and where that is not enough, along k.
#pragma once

#include "methods.hpp"

#include <clweave/sdk/expand.hpp>
#include <clweave/sdk/split.hpp>
#include <clweave/sdk/stream.hpp>

namespace clweave::matmul {

/// The product of one batch.
Product one_matrix(Product p);

/// The least part of the product that still keeps a device's tiles full.
Product small_block(Product p, const Device& device);

/// Whether a chunk can hold this part of a product, with its packed copies.
bool has_room_for(const Product& block, const Variant& variant, const Device& device);

/// Expands the stage into one of the private products, with the same inputs and options.
void expand_into(const char* operation, const Stage& stage, Subgraph& graph,
                 Value more_options = {});

/// A block of batches, rows and columns needs all of k. `matmul_gram` makes only whole matrices,
/// since an element's rounding depends on its side of the diagonal.
void split_block(const Stage& stage, Piece& piece);

/// Where even a small block does not fit with all of k, expands into a batch of shorter products
/// and their sum.
void expand_long_sum(const Stage& stage, Subgraph& graph, const Variant& variant);

/// A stream along k gives a total. Along any other axis, the results follow it.
Streaming product_streaming(const Stage& stage);

/// For a stage that has the state which product_streaming declares.
void expand_block_of_sum(Stage stage, Subgraph& graph);

} // namespace clweave::matmul
