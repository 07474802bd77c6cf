// The `primes` operation.
#pragma once

#include <clweave/sdk/compute.hpp>
#include <clweave/sdk/split.hpp>

namespace clweave::wilson {

ArrayType infer_primes(const Stage& stage);
void split_primes(const Stage& stage, Piece& piece);
Enqueue prepare_primes(const Stage& stage, Builder& builder);

} // namespace clweave::wilson
