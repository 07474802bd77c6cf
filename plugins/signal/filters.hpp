// What the linear filters share.
#pragma once

#include <clweave/sdk.hpp>

namespace clweave::filters {

void add_designs(Plugin& plugin);
void add_recursive_filters(Plugin& plugin);
void add_resampling(Plugin& plugin);

/// The dtypes of a recursive filter's coefficients.
inline constexpr DtypeSet coefficient_types = real_types | integer_types;

/// An array as [outer, length, inner], where `length` is the filtered axis's.
struct Lines {
    int64_t outer;
    int64_t length;
    int64_t inner;

    Lines(const Shape& shape, size_t axis)
        : outer(element_count(shape, 0, axis)), length(shape.at(axis)),
          inner(element_count(shape, axis + 1)) {}

    [[nodiscard]] int64_t rows() const { return outer * inner; }
};

inline size_t filtered_axis(const Stage& stage) {
    return stage.input().axis(stage.integer("axis"));
}

/// The signal's type once filtered. The coefficients' precision has no part in it.
inline ArrayType filtered_type(const Stage& stage) {
    static_cast<void>(filtered_axis(stage));
    return stage.input().with(stage.floating(stage.input().dtype));
}

/// Refuses coefficients that are not a vector with something in it. A scalar is a vector of one.
inline int64_t coefficient_count(const Stage& stage, size_t port) {
    const ArrayType& type = stage.input(port);
    if (type.rank() > 1 || type.count() == 0) {
        throw invalid(
            "the input '", stage.input_names[port], "' is ", type,
            "; it needs one axis, with at least one value. The signal comes first in `in`")
            .at("in");
    }
    return type.rank() == 0 ? 1 : type.needed_length(0);
}

inline Array cast_to(Subgraph& graph, Array x, Dtype dtype) {
    return graph.type(x).dtype == dtype ? x : graph.add("cast", {x}, options({{"dtype", dtype}}));
}

/// The most taps that a design may have.
inline constexpr int64_t most_taps = int64_t{1} << 24;

/// Adds the options `window` and `beta`, which shape the taps of a design.
Operation& add_window_options(Operation& operation, const std::string& window, double beta);

/// The sample rate of `x`, for a stage that cannot do without it.
inline double needed_rate(const ArrayType& x, const std::string& other_remedy) {
    if (x.rate <= 0) {
        throw invalid("the input ", x, " has no sample rate; give `read` a `rate`, add ",
                      "{op: units, rate: 48000}, or ", other_remedy);
    }
    return x.rate;
}

} // namespace clweave::filters
