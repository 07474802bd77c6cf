// For the expansion of a block of Streaming::Kind::total: a sum over all the blocks so far.
#pragma once

#include <clweave/sdk/expand.hpp>

namespace clweave {

/// A sum, and what rounding has left out of it. Both are state arrays of the sum's type. Without
/// the second, a float32 sum would stop growing after 2^24 blocks.
struct RunningTotal {
    Array sum;
    Array lost;

    /// With one more term, of the same type.
    [[nodiscard]] RunningTotal plus(Subgraph& graph, Array term) const {
        const Array next = graph.add("map", {sum, term}, options({{"expr", "x + y"}}));
        const char* const error =
            is_floating(graph.type(term).dtype)
                ? "where(isfinite(s), lost + ((a - (s - (s - a))) + (b - (s - a))), 0)"
                : "lost";
        return {next, graph.add("map", {sum, term, next, lost}, options({{"expr", error}}),
                                {"a", "b", "s", "lost"})};
    }

    [[nodiscard]] Array value(Subgraph& graph) const {
        return graph.add("map", {sum, lost}, options({{"expr", "x + y"}}));
    }
};

} // namespace clweave
