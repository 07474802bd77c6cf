// Saying how an operation follows a stream; abi/stream.h gives the rules.
#pragma once

#include <clweave/abi/stream.h>
#include <clweave/sdk/stage.hpp>

namespace clweave {

/// By default each row of the result needs the same row of the inputs, and no other.
struct Streaming {
    enum class Kind : int32_t { rows = CLW_STREAM_ROWS, varying, total, expands };

    Kind kind = Kind::rows;
    int64_t step = 1;
    int64_t results = 1;
    int64_t history = 0;
    int64_t ahead = 0;
    int64_t limit = unknown;
    std::vector<ArrayType> state;
};

/// The axis of unknown length, if the array has one.
inline std::optional<size_t> stream_axis(const ArrayType& type) {
    const auto found = std::ranges::find(type.shape, unknown);
    return found != type.shape.end() ? std::optional<size_t>(found - type.shape.begin())
                                     : std::nullopt;
}

/// For an operation that needs all of these axes of an input at once. It streams along any other.
inline Streaming stream_across(const ArrayType& input, const std::vector<size_t>& whole_axes) {
    for (const size_t axis : whole_axes) {
        if (input.shape.at(axis) == unknown) {
            throw invalid("needs all of axis ", axis, " at once; cut the stream into frames first");
        }
    }
    return {};
}

namespace detail {

inline clw_streaming to_c(const Streaming& s, Arena& arena) {
    const auto type = [&](const ArrayType& array) { return arena.keep(clweave::to_c(array)); };
    return {sizeof(clw_streaming),
            static_cast<int32_t>(s.kind),
            s.step,
            s.results,
            s.history,
            s.ahead,
            s.limit,
            s.state.size(),
            arena.list(s.state, type)};
}

} // namespace detail
} // namespace clweave
