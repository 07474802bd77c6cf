// Following the levels of quantised values through a graph's points; see clw_levels.
#pragma once

#include "graph/graph.hpp"

namespace clweave {

/// Asks the points before an array only when a plugin wants to know, and each of them once.
class LevelFinder {
  public:
    LevelFinder(const Graph& graph, const Device& device) : graph_(graph), device_(device) {}

    /// For a StageCall of `node`. It refers to this finder.
    InputLevels inputs_of(const Node& node);

  private:
    Levels find(ArrayId array);
    Levels of_result(const Node& node);

    const Graph& graph_;
    const Device& device_;
    std::map<ArrayId, Levels> found_;
    int depth_ = 0;
};

} // namespace clweave
