#include "product.hpp"

namespace clweave::matmul {
namespace {

const std::string& transposition(const Stage& stage, size_t port) {
    return stage.text(port == 0 ? "transpose_a" : "transpose_b");
}

/// A vector has only k, so transposing it changes nothing.
bool has_k_last(const Stage& stage, size_t port) {
    return stage.input(port).rank() == 1 || stores_k_last(stage, port);
}

ArrayType batch_of(ArrayType type) {
    type.shape.resize(std::max<size_t>(type.rank(), 2) - 2);
    type.axes.resize(type.rank());
    return type;
}

std::complex<double> factor(const Stage& stage, std::string_view name) {
    return {stage.value(name).real, stage.value(name).imag};
}

bool reads_c(const Stage& stage) { return stage.inputs.size() > 2 && factor(stage, "beta") != 0.0; }

Dtype result_dtype(const Stage& stage) {
    Dtype dtype =
        promote(stage.floating(stage.input(0).dtype), stage.floating(stage.input(1).dtype));
    bool complex = stage.value("alpha").kind == CLW_VALUE_COMPLEX;
    if (reads_c(stage)) {
        dtype = promote(dtype, stage.input(2).dtype);
        complex = complex || stage.value("beta").kind == CLW_VALUE_COMPLEX;
    }
    return complex ? complex_of(dtype) : dtype;
}

template <class... Parts> Error mismatch(const Stage& stage, const Parts&... parts) {
    const auto operand = [&](size_t port) {
        return cat(shape_text(stage.input(port).shape),
                   transposition(stage, port) == "false" ? "" : " transposed");
    };
    return invalid("cannot multiply ", operand(0), " by ", operand(1), ": ", parts...).at("in");
}

bool differ(int64_t a, int64_t b) { return a != b && a != unknown && b != unknown; }

void check_depths(const Stage& stage) {
    if (stage.input(0).rank() == 0 || stage.input(1).rank() == 0) {
        throw mismatch(stage, "a scalar is no matrix; scale with map, or reshape it to [1]");
    }
    const std::array depths{stage.input(0).shape[k_axis(stage, 0)],
                            stage.input(1).shape[k_axis(stage, 1)]};
    if (!differ(depths[0], depths[1])) {
        return;
    }
    std::string fix = "they must be equal";
    for (size_t port = 0; port < 2; ++port) {
        const ArrayType& input = stage.input(port);
        if (input.rank() > 1 && input.shape[line_axis(stage, port)] == depths.at(1 - port)) {
            fix = cat("did you mean transpose_", port == 0 ? 'a' : 'b', ": ",
                      transposition(stage, port) == "false", '?');
        }
    }
    throw mismatch(stage, "the rows of the first have ", depths[0],
                   " elements and the columns of the second ", depths[1], "; ", fix);
}

ArrayType result_batch(const Stage& stage) {
    const std::vector batches{batch_of(stage.input(0)), batch_of(stage.input(1))};
    try {
        return broadcast(batches, Dtype::float32);
    } catch (const Error& error) {
        throw mismatch(stage, "before the last two axes, ", error.what());
    }
}

void check_addend(const Shape& c, const Shape& result) {
    const auto fits = [](int64_t from, int64_t to) { return from == 1 || !differ(from, to); };
    if (c.size() > result.size() || !std::equal(c.rbegin(), c.rend(), result.rbegin(), fits)) {
        throw invalid("c has the shape ", shape_text(c), ", which does not broadcast to the ",
                      "product's ", shape_text(result), "; reshape it, or add it with map")
            .at("in");
    }
}

Operand operand_of(const Stage& stage, size_t port) {
    const ArrayType& input = stage.input(port);
    const char side = port == 0 ? 'a' : 'b';
    const Bytes bytes = stage.has("step_a") ? Bytes{stage.real(cat("step_", side)),
                                                    stage.flag(cat("signed_", side))}
                                            : Bytes{};
    return {static_cast<int32_t>(port),
            input.dtype,
            batch_of(input).shape,
            input.rank() == 1 ? 1 : input.shape[line_axis(stage, port)],
            has_k_last(stage, port),
            transposition(stage, port) == "conj" && is_complex(input.dtype),
            bytes};
}

/// Gives a shape that broadcasts to the stage's result the axes [batch..., m, n].
Shape with_all_axes(const Stage& stage, Shape shape, size_t batch_rank) {
    if (stage.input(1).rank() == 1) {
        shape.push_back(1);
    }
    if (stage.input(0).rank() == 1 && !shape.empty()) {
        shape.insert(shape.end() - 1, 1);
    }
    shape.insert(shape.begin(), batch_rank + 2 - shape.size(), 1);
    return shape;
}

/// Follows the whole stage, so that the variant chosen for that suits each of its chunks.
void simplify(Product& product, const Stage& whole) {
    // A single line lies the same way in memory whichever axis is last.
    for (Operand* operand : {&product.a, &product.b}) {
        operand->along_k = operand->along_k || operand_of(whole, operand->port).lines == 1;
    }
    // A stack of matrices times one matrix is one tall product.
    if (operand_of(whole, 1).matrices() == 1 && product.a.along_k) {
        product.a.lines *= product.batches();
        product.batch = product.a.batch = product.b.batch = {};
        product.free_rows = true;
    }
}

} // namespace

bool stores_k_last(const Stage& stage, size_t port) {
    return (transposition(stage, port) == "false") == (port == 0);
}

size_t k_axis(const Stage& stage, size_t port) {
    return stage.input(port).rank() - (has_k_last(stage, port) ? 1 : 2);
}

size_t line_axis(const Stage& stage, size_t port) {
    return stage.input(port).rank() - (has_k_last(stage, port) ? 2 : 1);
}

ArrayType result_type(const Stage& stage) {
    check_depths(stage);
    ArrayType result = result_batch(stage).with(result_dtype(stage));
    for (size_t port = 0; port < 2; ++port) {
        const ArrayType& input = stage.input(port);
        if (input.rank() > 1) {
            const size_t axis = line_axis(stage, port);
            result.shape.push_back(result.known() ? input.shape[axis] : input.needed_length(axis));
            result.axes.push_back(input.axes[axis]);
        }
        result.bound = result.known() ? 0 : std::max(result.bound, input.bound);
    }
    if (stage.inputs.size() > 2) {
        check_addend(stage.input(2).shape, result.shape);
    }
    return result;
}

Product product_of(const Stage& stage) {
    Product product;
    product.dtype = result_dtype(stage);
    product.a = operand_of(stage, 0);
    product.b = operand_of(stage, 1);
    product.k = stage.input(0).shape[k_axis(stage, 0)];
    product.result = product.batch = broadcast(product.a.batch, product.b.batch);
    product.result.insert(product.result.end(), {product.m(), product.n()});
    if (reads_c(stage)) {
        const ArrayType& c = stage.input(2);
        product.c = ArrayType(c.dtype, with_all_axes(stage, c.shape, product.batch.size()));
    }
    product.alpha = factor(stage, "alpha");
    product.beta = factor(stage, "beta");
    product.allows_tf32 = stage.text("precision") == "tf32";
    product.allows_packing = !stage.has("unpacked");
    product.is_gram = stage.same_inputs(0, 1) && product.a.along_k == product.b.along_k &&
                      (product.a.conjugate != product.b.conjugate || !is_complex(product.a.dtype));
    product.keeps_matrices_whole = stage.has("gram");
    simplify(product, stage.whole());
    return product;
}

std::vector<ArrayType> resized_inputs(const Stage& stage, int64_t batches, int64_t m, int64_t k,
                                      int64_t n) {
    std::vector<ArrayType> inputs;
    for (size_t port = 0; port < 2; ++port) {
        const int64_t lines = port == 0 ? m : n;
        const bool k_last = stores_k_last(stage, port);
        inputs.emplace_back(stage.input(port).dtype,
                            k_last ? Shape{batches, lines, k} : Shape{batches, k, lines});
    }
    if (stage.inputs.size() > 2) {
        inputs.emplace_back(stage.input(2).dtype, Shape{m, n});
    }
    return inputs;
}

} // namespace clweave::matmul
