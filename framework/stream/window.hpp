// A window: an ordinary graph, with known lengths, that computes some rows of a stream.
#pragma once

#include "stream/reach.hpp"

namespace clweave {

/// Its given arrays are early arrays and the rows of Reach::inputs, under the flow's ids, and those
/// listed here. It serves any reach that is its own, moved along the stream.
struct Window {
    Graph graph; ///< wants the results, and the state after
    std::vector<ArrayId> results;
    std::vector<ArrayId> state_before;
    std::vector<ArrayId> state_after;
    /// For each value point that uses its coordinates, a scalar: the first row that it reads.
    std::map<NodeId, ArrayId> positions;
};

/// The results are cut to `rows`. Without a device, no point is told its position.
Window make_window(const Flow& flow, const Reach& reach, Rows rows, const Device* device);

/// Adds the lengths of the streams that the nodes compute, where the inputs have ended. An
/// operation that refuses its true length throws, as it would for a file.
void add_true_lengths(const Flow& flow, const Nodes& nodes, Lengths& lengths);

/// The host's own operation that windows hold, if it has this name.
const LoadedOperation* window_operation(std::string_view name);

} // namespace clweave
