// The operations that depend on the order of values: sorting, selection and counting.
#pragma once

#include "../operations.hpp"
#include "../passes.hpp"

namespace clweave::arrays::ordering {

void add_sorts(Plugin& plugin);
void add_long_sorts(Plugin& plugin);
void add_quantiles(Plugin& plugin);
void add_long_quantiles(Plugin& plugin);
void add_histogram(Plugin& plugin);
void add_argwhere(Plugin& plugin);

inline constexpr uint32_t private_flags = CLW_OP_PRIVATE | CLW_OP_LATER_BUILT_IN;

/// The lines of an array are its stretches along one axis.
struct Lines {
    Layout layout;

    static Lines along(const ArrayType& x, size_t axis) {
        return {Layout::of(x.shape, axis, axis + 1)};
    }

    [[nodiscard]] int64_t count() const { return layout.outer * layout.inner; }
    [[nodiscard]] int64_t length() const { return layout.count; }

    /// The coordinates in the layout's view of element `k` of the line `line`.
    [[nodiscard]] std::string coordinates() const;

    /// The definitions of lines.cl.
    [[nodiscard]] std::string definitions() const;

    /// Adds the stages that turn the array into [count, length], and those that turn it back.
    Array to_rows(Subgraph& graph, Array x) const;
    Array from_rows(Subgraph& graph, Array rows, const Shape& shape) const;
};

/// What kernels sort in place of a dtype's values.
struct Keys {
    Dtype value;
    bool ties_equal_values = false; ///< the keys then cannot give the values back

    [[nodiscard]] Dtype dtype() const;
    [[nodiscard]] int64_t bits() const { return 8 * size_of(value); }

    /// The definitions of plain_keys.cl or complex_keys.cl.
    [[nodiscard]] std::string definitions() const;
};

inline Array reshaped(Subgraph& graph, Array x, const Shape& shape) {
    return graph.add("reshape", {x}, options({{"shape", shape}}));
}

inline Array filled(Subgraph& graph, const Shape& shape, Dtype dtype, const std::string& value) {
    return graph.add("generate", {},
                     options({{"shape", shape}, {"dtype", dtype}, {"expr", value}}));
}

/// The numbers of an option that is a number or a flat list of them.
std::vector<double> real_numbers(const Stage& stage, const char* option);

} // namespace clweave::arrays::ordering
