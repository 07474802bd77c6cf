// How each node of a graph can run.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

bool is_source(const Node& node);

std::set<ArrayId> sink_inputs(const Graph& graph);

/// Whether the point's text has this name in it.
bool mentions(const Point& point, std::string_view word);

inline bool uses_flat_index(const Point& point) { return mentions(point, "i"); }

struct Form {
    enum Kind { given, source, sink, point, compute };

    Kind kind = given;
    std::shared_ptr<const Point> as_point;
    Anchor hooks{0, 0}; ///< the ports of a compute node that can fuse
    std::shared_ptr<const Fold> as_fold;
    bool has_row = false;

    [[nodiscard]] bool is(int32_t point_form) const {
        return as_point && as_point->form == point_form;
    }
};

/// A graph with the links and forms that planning looks up.
struct FormedGraph {
    FormedGraph(const Graph& expanded, const Device& target);

    const Graph& graph;
    const Device& device;
    std::vector<Form> forms;
    std::vector<NodeId> producer;               ///< of each array
    std::vector<std::vector<NodeId>> consumers; ///< of each array, without repeats

    [[nodiscard]] const Node& node(NodeId id) const { return graph.nodes[id]; }

    [[nodiscard]] ArrayType type(ArrayId id) const { return graph.bounded(id); }
    [[nodiscard]] int64_t count(ArrayId id) const { return type(id).count(); }

    /// The node as a row, or null if it declines.
    [[nodiscard]] std::shared_ptr<const Row> row(NodeId id, int32_t lanes, int32_t run) const;

    /// Whether the plugin runs the two nodes as a pair; see clw_pair_extension.
    [[nodiscard]] bool accepts_pair(NodeId first, NodeId second) const;

  private:
    // A chain is negotiated again for each newcomer, and a plugin may take long to write a row.
    mutable std::map<std::tuple<NodeId, int32_t, int32_t>, std::shared_ptr<const Row>> rows_;
};

constexpr bool has_bit(uint64_t mask, size_t port) { return ((mask >> port) & 1) != 0; }

} // namespace clweave
