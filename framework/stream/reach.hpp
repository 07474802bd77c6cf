// The arithmetic of declarations: which rows of each stream some rows of a result need.
#pragma once

#include "stream/flow.hpp"

namespace clweave {

/// From `first` to before `end`, along a stream's axis.
struct Rows {
    static constexpr int64_t to_the_end = int64_t{1} << 60;

    int64_t first = 0;
    int64_t end = 0;

    [[nodiscard]] int64_t count() const { return end - first; }
    bool operator==(const Rows&) const = default;
};

inline Rows hull(Rows a, Rows b) { return {std::min(a.first, b.first), std::max(a.end, b.end)}; }

/// The rows that each of some streams has.
using Lengths = std::map<ArrayId, int64_t>;

/// Nodes in the graph's order. Only the last one's results are read by any other node.
using Nodes = std::vector<NodeId>;

struct Reach {
    std::map<NodeId, Rows> reads;   ///< the rows of its streams that each node is run on
    std::map<ArrayId, Rows> inputs; ///< the rows of the streams that the nodes do not compute
    int64_t first_needed = 0;       ///< by the last node, which may skip the first that it reads
    bool meets_the_start = false;   ///< whether some history would lie before the first row
};

/// Where results do not grow with the rows, `results` counts the last node's input rows.
/// With `ends`, which has every stream that the nodes read, each is read to its end.
Reach reach_of(const Flow& flow, const Nodes& nodes, Rows results, const Lengths* ends = nullptr);

/// How many rows of the results need no more than the inputs have.
int64_t ready_rows(const Flow& flow, const Nodes& nodes, Lengths lengths);

/// The fewest rows of a node's results that take whole steps of its inputs, each of which comes in
/// multiples of `grain`.
int64_t grain_after(const Streaming& node, int64_t grain);

} // namespace clweave
