// How a reduction combines values, as OpenCL C.
#pragma once

#include <clweave/sdk/fuse.hpp>

namespace clweave::arrays {

enum class Function { sum, mean, min, max, argmin, argmax, prod };

inline const std::vector<std::string> function_names{"sum",    "mean",   "min", "max",
                                                     "argmin", "argmax", "prod"};

/// NumPy sums and multiplies integers and bools in 64 bits.
constexpr Dtype sum_dtype(Dtype t) {
    if (is_floating(t)) {
        return t;
    }
    return is_unsigned(t) ? Dtype::uint64 : Dtype::int64;
}

struct Combiner {
    Function function;
    Dtype input;
    Dtype value; ///< what each input becomes before it is combined

    [[nodiscard]] bool adds() const { return function <= Function::mean; }
    [[nodiscard]] bool multiplies() const { return function == Function::prod; }
    [[nodiscard]] bool finds_index() const {
        return function == Function::argmin || function == Function::argmax;
    }
    /// Whether the order of combining changes the result's accuracy.
    [[nodiscard]] bool rounds() const { return adds() && is_floating(value); }
    [[nodiscard]] Dtype result() const { return finds_index() ? Dtype::int64 : value; }

    /// The size of `total_t`.
    [[nodiscard]] int64_t total_bytes() const {
        return finds_index() ? 2 * std::max<int64_t>(size_of(value), 8) : size_of(value);
    }

    /// The definitions of combiner.cl, for a kernel.
    [[nodiscard]] std::string definitions() const;

    /// The fold form, but for its lengths. Not for argmin and argmax.
    [[nodiscard]] Fold fold() const;

    /// The row form. Not for argmin and argmax.
    [[nodiscard]] Row row(int64_t length, int32_t lanes, int32_t run, const Device& device) const;
};

} // namespace clweave::arrays
