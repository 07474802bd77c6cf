#include "graph/levels.hpp"

namespace clweave {

InputLevels LevelFinder::inputs_of(const Node& node) {
    return [this, inputs = node.inputs](size_t port) { return find(inputs.at(port)); };
}

Levels LevelFinder::find(ArrayId array) {
    constexpr int deepest = 32; // a limit on the stack
    if (const auto known = found_.find(array); known != found_.end()) {
        return known->second;
    }
    // Inside a loop, the carried and the outer arrays have no producer here.
    const auto producer = std::ranges::find(graph_.nodes, std::vector{array}, &Node::outputs);
    Levels levels;
    if (producer != graph_.nodes.end() && depth_ < deepest) {
        ++depth_;
        levels = of_result(*producer);
        --depth_;
    }
    return found_[array] = levels.known() ? levels : Levels::of(graph_.arrays[array].dtype);
}

Levels LevelFinder::of_result(const Node& node) {
    const auto is_quantised = [&](ArrayId input) {
        return graph_.arrays[input].known() && find(input).known();
    };
    if (node.extension<clw_point_extension>(CLW_EXTENSION_POINT) == nullptr || node.whole ||
        node.position_axis || node.inputs.empty() ||
        !std::ranges::all_of(node.inputs, is_quantised)) {
        return {};
    }
    const auto point =
        StageCall(graph_, node, nullptr, inputs_of(node))
            .describe<Point, clw_point, clw_point_extension>(CLW_EXTENSION_POINT, device_);
    if (!point) {
        return {};
    }
    const bool copies = point->form == CLW_POINT_RESHAPE || !point->scatter.empty();
    return (copies && node.inputs.size() == 1 ? find(node.inputs[0]) : point->levels)
        .in(graph_.arrays[node.outputs[0]].dtype);
}

} // namespace clweave
