// A loop: a node that runs its body on carried arrays, step after step.
//
// The node's inputs are the carried arrays' first values, then the outer arrays that the body
// reads. Its outputs are the carried arrays' last values, the collected stacks, and the count of
// steps.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// Its arrays are numbered with those of the graph that holds it.
struct Loop {
    std::vector<Node> body;       ///< only what depends on the step
    std::vector<ArrayId> carried; ///< as the body sees them; no node gives these, or `step`
    ArrayId step = 0;
    int64_t times = 0;
    std::vector<ArrayId> next; ///< for each carried array
    std::vector<ArrayId> collected;
    std::optional<ArrayId> until;

    /// `next`, `collected` and `until`.
    [[nodiscard]] std::set<ArrayId> results() const;
};

/// Construct this, add the body's stages to the graph, fill in `loop`, and call `finish`.
class LoopBuilder {
  public:
    /// `node` has the loop's origin, the first values as inputs, and the carried names as their
    /// names. This makes `loop.carried` and `loop.step`.
    LoopBuilder(Graph& graph, Node node);

    /// Moves the new nodes that depend on the step into the body, and leaves the others before the
    /// loop. Returns the loop's node, to be added to the graph like any other.
    Node finish();

    Loop loop;

  private:
    Graph& graph_;
    Node node_;
    size_t first_node_;
};

/// Moves the nodes of the body that do not depend on the step to the end of `outer`.
void hoist_invariants(Loop& loop, std::vector<Node>& outer);

/// Gives a loop's node this loop, and the inputs that it needs.
void set_loop(Node& node, Loop loop);

/// Types the body, checks it against the first values, and returns the outputs' types.
std::vector<ArrayType> infer_loop(Graph& graph, Node& node);

/// Drops the body's nodes that no result needs.
void prune_loop(Node& node);

/// Every node, with a loop's body after the loop's own node.
std::vector<const Node*> all_nodes(const std::vector<Node>& nodes);

} // namespace clweave
