// A solve or cholesky stage, reduced to a list of matrices, and the ways to factor them.
#pragma once

#include <clweave/sdk.hpp>

namespace clweave::matmul {

struct Systems {
    bool is_cholesky = false;
    Dtype dtype = Dtype::float32; ///< of the arithmetic and of the result
    Dtype matrix_dtype = Dtype::float32;
    Dtype side_dtype = Dtype::float32;
    Shape batch;      ///< of the result, and of the matrices too
    Shape side_batch; ///< of b, which broadcasts to `batch`
    int64_t n = 0;
    int64_t columns = 0; ///< of the result

    [[nodiscard]] int64_t count() const { return element_count(batch); }

    /// The text of solver.cl.
    [[nodiscard]] std::string definitions() const;
    [[nodiscard]] std::vector<Hook> load_hooks() const;
    [[nodiscard]] Hook result_hook() const { return store_hook(0, {count(), n, columns}); }
};

/// One launch, with each matrix on chip. None if they are too large. `failed` is as in solver.cl.
std::optional<Enqueue> plan_small_systems(Builder& builder, const Systems& systems, Buffer failed);

/// A few launches for each panel of columns, on a copy of the matrices in scratch.
Enqueue plan_large_systems(Builder& builder, const Systems& systems, Buffer failed);

void add_solvers(Plugin& plugin);

} // namespace clweave::matmul
