// Which stages of a graph follow its streams, by what their plugins declare. It needs no device.
#pragma once

#include "graph/graph.hpp"

#include <clweave/sdk/stream.hpp>

namespace clweave {

/// A source whose length is unknown until it ends.
bool is_stream(const Graph& graph, const Node& node);
bool has_streams(const Graph& graph);

/// See clw_live.
bool is_live(const Graph& graph, const Node& node);
bool has_live_stages(const Graph& graph);

/// Every array is *early* if it needs no stream, a *stream* if it grows as the inputs arrive, and
/// *late* if it exists only once they have ended.
struct Flow {
    Graph written; ///< with only the sources expanded, for inputs that end before any block runs
    Graph graph;   ///< where a stage streams as its expansion does, that stands in its place
    std::set<ArrayId> inputs; ///< the streams that come from outside
    std::set<ArrayId> streams;
    std::set<ArrayId> late;
    std::map<NodeId, Streaming> declared;  ///< the nodes that can run on blocks
    std::set<NodeId> by_split_rule;        ///< among those, the ones whose plugin declares nothing
    std::map<NodeId, std::string> waiting; ///< the other readers of streams but sinks, and why
    std::set<NodeId> live_sinks;
    bool is_live = false;

    /// Where a stream's rows come from.
    struct Pace {
        ArrayId origin = 0; ///< an input, or a result whose length the data decides
        double rows = 1;    ///< for each row of the origin
        bool is_limited = false;
    };
    std::map<ArrayId, Pace> paces;

    [[nodiscard]] size_t axis(ArrayId stream) const {
        return stream_axis(graph.arrays[stream]).value();
    }

    [[nodiscard]] int64_t row_bytes(ArrayId stream) const;

    /// The node's inputs that are streams.
    [[nodiscard]] std::vector<ArrayId> streams_into(NodeId id) const;
};

/// `fed` are given arrays that are streams too. A live job that cannot stream is refused.
Flow find_flow(Graph graph, const std::set<ArrayId>& fed = {});

/// A device of no particular make, for the plugins' callbacks that need one.
const Device& nominal_device();

} // namespace clweave
