// A matmul stage, reduced to batches of [m, k] times [k, n].
#pragma once

#include <clweave/sdk/stage.hpp>

#include <complex>

namespace clweave::matmul {

/// How values stand for 8-bit integers: each is one of those times `step`.
struct Bytes {
    double step = 0; ///< 0 if they do not
    bool is_signed = true;
};

struct Operand {
    int32_t port = 0;
    Dtype dtype = Dtype::float32;
    Shape batch;
    int64_t lines = 1;   ///< rows of the left operand, columns of the right one
    bool along_k = true; ///< whether k is the last axis in memory
    bool conjugate = false;
    Bytes bytes;

    [[nodiscard]] int64_t matrices() const { return element_count(batch); }
};

struct Product {
    Dtype dtype = Dtype::float32; ///< of the arithmetic and of the result
    Operand a;
    Operand b;
    int64_t k = 0;
    Shape batch;
    Shape result; ///< the stage's, with a length of 1 for each axis that a vector dropped
    std::optional<ArrayType> c; ///< with the rank of `result`; absent if it is never read
    std::complex<double> alpha = 1;
    std::complex<double> beta = 1;
    bool allows_tf32 = false;
    bool allows_packing = true;
    bool is_gram = false; ///< whether b is the conjugate transpose of a, in the same array
    bool keeps_matrices_whole = false; ///< whether it is cut only along the batch
    bool swapped = false;       ///< whether a and b changed places, to give the result's transpose
    bool free_rows = false;     ///< whether the kernels take m as an argument; see product.cl
    bool fixes_lengths = false; ///< whether all other lengths are constants

    [[nodiscard]] int64_t m() const { return a.lines; }
    [[nodiscard]] int64_t n() const { return b.lines; }
    [[nodiscard]] int64_t batches() const { return element_count(batch); }
    /// Real numbers in one element.
    [[nodiscard]] int64_t parts() const { return is_complex(dtype) ? 2 : 1; }
    /// Elements in 16 bytes, the widest access of a GPU.
    [[nodiscard]] int64_t strip() const { return 16 / size_of(dtype); }
};

/// The product whose result is the transpose of this one's.
inline Product swapped(Product product) {
    std::swap(product.a, product.b);
    product.swapped = true;
    product.free_rows = false;
    return product;
}

/// Checks the stage, and returns the type of its result.
ArrayType result_type(const Stage& stage);

/// Whether k would be the last axis of an input, were that a matrix.
bool stores_k_last(const Stage& stage, size_t port);
size_t k_axis(const Stage& stage, size_t port);
/// Of an input that is no vector, the axis that the result keeps.
size_t line_axis(const Stage& stage, size_t port);

/// For a stage whose lengths are all known. A chunk's product is laid out as the whole stage's is.
Product product_of(const Stage& stage);

/// A stage's inputs, if its products were `batches` of [m, k] times [k, n].
std::vector<ArrayType> resized_inputs(const Stage& stage, int64_t batches, int64_t m, int64_t k,
                                      int64_t n);

} // namespace clweave::matmul
