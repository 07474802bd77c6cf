// Dividing the stages that stream into segments, each of which runs on blocks of its own.
#pragma once

#include "schedule/schedule.hpp"
#include "stream/window.hpp"

namespace clweave {

/// The host keeps the rows of a segment's inputs for as long as a later block needs them. Inside a
/// segment, each block computes its history again, so the stages fuse as they do for a file.
struct Segment {
    enum class Kind {
        stateless,    ///< any rows may be computed, in any order
        stateful,     ///< one node, which has state or whose data decides the count of its results
        total,        ///< the last node's results do not grow
        by_split_rule ///< one node; see stream/undeclared.hpp
    };

    Kind kind = Kind::stateless;
    Nodes nodes;
    std::set<ArrayId> inputs; ///< streams
    /// These count rows of the results, or where those do not follow the input, of the last node's
    /// input. A window may be moved along the stream by any multiple of the grain.
    int64_t grain = 1;
    int64_t least_block = 1; ///< worth a plan of its own
    int64_t block = 1;       ///< the largest; the grain times a power of two
};

struct StreamPlan {
    Flow flow;
    std::vector<Segment> segments; ///< each after those that it reads
    Graph before;                  ///< wants the early arrays that the segments read
    std::set<ArrayId> kept;        ///< streams that are needed whole once they have ended
    /// Whether rows are computed as they come. If not, a segment waits for a whole block.
    bool is_eager = false;

    [[nodiscard]] const Node& last_node(const Segment& segment) const {
        return flow.graph.nodes[segment.nodes.back()];
    }

    /// What is left to run after the streams, with their results as given arrays.
    [[nodiscard]] Graph rest() const;
};

StreamPlan plan_streams(Flow flow, const Device& device);

/// A multiple of the grain, from which on no window of the segment meets the stream's start.
int64_t first_steady_row(const Flow& flow, const Segment& segment);

/// One phase, whose chunks cover so many rows on `axis` of a window's results. A tile that would
/// not fit, or that several devices should share, is cut further.
Schedule tiled_window(const Window& window, const Graph& expanded, size_t axis, int64_t rows,
                      const Planning& planning);

} // namespace clweave
