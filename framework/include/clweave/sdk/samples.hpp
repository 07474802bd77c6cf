// For sources of samples, such as `read` and `receive`: from what a format says that it holds to
// the stage's result, with its rate and its scale.
#pragma once

#include <clweave/sdk/expand.hpp>
#include <clweave/sdk/format.hpp>

#include <cmath>
#include <numeric>

namespace clweave {
namespace detail {

/// A lone row or column is a signal whichever way it stands; MATLAB has no other vectors.
inline size_t usual_sample_axis(const Contents& contents) {
    const Shape& shape = contents.type.shape;
    const auto is_long = [](int64_t length) { return length != 1; };
    if (contents.sample_axis == -1 && std::ranges::count_if(shape, is_long) == 1) {
        return std::ranges::find_if(shape, is_long) - shape.begin();
    }
    return contents.type.axis(contents.sample_axis, "rate");
}

/// [100000, 16] may be channels side by side, or many short records.
inline void doubt_short_axis(const Stage& stage, const ArrayType& type, size_t chosen,
                             size_t first) {
    constexpr int64_t far_longer = 16;
    const int64_t own = type.shape[chosen];
    for (size_t axis = first; axis < type.rank() && own != unknown && own != 0; ++axis) {
        if (type.shape[axis] == unknown || type.shape[axis] / far_longer >= own) {
            // Without the dtype, a stage and the one that it expands to give a single warning.
            stage.warn("the rate puts axis ", chosen, " of ", shape_text(type.shape),
                       " in seconds, though axis ", axis, " is far longer; set 'sample_axis' to ",
                       axis, ", or to ", chosen, " to confirm it");
            return;
        }
    }
}

} // namespace detail

/// What `call`, which is a format's `probe` or does as that does, says of the file.
template <class Call> Contents contents_of(const clw_file& file, const Call& call) {
    clw_array type = to_c(ArrayType());
    AxisOrder order(CLW_MAX_RANK);
    std::iota(order.begin(), order.end(), 0);
    clw_contents c{sizeof c, &type, CLW_ACCESS_ANY, -1, 0, 0, 0, order.data()};
    detail::check(call(&file, &c));
    order.resize(type.rank);
    return {from_c(type),  static_cast<Access>(c.access),
            c.sample_axis, c.full_scale,
            c.zero,        c.is_paired != 0,
            order,         c.may_grow != 0};
}

/// The contents' type with the stage's `rate`, `centre` and `sample_axis`; for a glob, a stack of
/// `files`.
inline ArrayType timed_type(const Stage& stage, const Contents& contents,
                            std::optional<int64_t> files) {
    ArrayType type = contents.type;
    const size_t first = files ? 1 : 0;
    const size_t usual = type.rank() == 0 ? 0 : first + detail::usual_sample_axis(contents);
    if (files) {
        type.shape.insert(type.shape.begin(), *files);
        type.axes.insert(type.axes.begin(), Axis{});
    }
    type.rate = stage.has("rate") ? stage.real("rate") : type.rate;
    if (type.rate == 0) {
        for (const char* option : {"centre", "sample_axis"}) {
            if (stage.has(option)) {
                throw invalid("'", option, "' needs a sample rate; set 'rate' too").at(option);
            }
        }
        return type;
    }
    if (!std::isnormal(type.rate)) {
        throw invalid("the rate ", type.rate, " is not usable; give samples a second").at("rate");
    }
    const bool is_chosen = stage.has("sample_axis");
    const size_t chosen =
        is_chosen ? type.axis(stage.integer("sample_axis"), "sample_axis") : usual;
    if (type.rank() == 0) {
        return type;
    }
    if (!is_chosen) {
        detail::doubt_short_axis(stage, type, chosen, first);
    }
    const double own_centre = std::exchange(type.axes[usual].centre, 0);
    Axis& axis = type.axes[chosen];
    axis.unit = "s";
    axis.step = 1 / type.rate;
    axis.centre = stage.has("centre") ? stage.real("centre") : own_centre;
    return type;
}

/// The stages that turn a format's stored integers into its values; see clw_contents.
inline Array add_scaling(Subgraph& graph, Array stored, const Contents& contents, Dtype real) {
    const auto map = [&](const std::vector<Array>& inputs, const std::string& expression) {
        return graph.add("map", inputs, options({{"expr", expression}}));
    };
    const auto cast = [&](Array x) { return graph.add("cast", {x}, options({{"dtype", real}})); };
    const auto scaled = [&](char name) {
        return cat('(', name, " - ", contents.zero, ") / ", contents.full_scale);
    };
    if (!contents.is_paired) {
        return map({cast(stored)}, scaled('x'));
    }
    const int64_t bits = 4 * size_of(contents.type.dtype);
    return map({cast(map({stored}, cat("x << ", bits, " >> ", bits))),
                cast(map({stored}, cat("x >> ", bits)))},
               cat("complex(", scaled('x'), ", ", scaled('y'), ')'));
}

} // namespace clweave
