// The `primes` operation.
#pragma once

#include <clweave/sdk/compute.hpp>

namespace clweave::wilson {

ArrayType infer_primes(const Stage& stage);
Enqueue prepare_primes(const Stage& stage, Builder& builder);

} // namespace clweave::wilson
