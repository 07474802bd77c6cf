// What a device will do for a graph: steps in order, with their kernels and buffers.
#pragma once

#include "fuse/fusion.hpp"

namespace clweave {

/// A buffer that a step's kernels can be given.
struct StepBuffer {
    enum Kind { array, table, scratch };

    Kind kind = array;
    ArrayId id = 0;                    ///< of an array
    std::shared_ptr<const Table> data; ///< of a table
    int64_t bytes = 0;
};

/// A number that a chunk's kernels are given: where an array's region starts, or its length.
struct StepOffset {
    ArrayId array;
    size_t axis;
    bool is_length;
};

struct Step {
    enum Kind {
        upload,   ///< a source, or an array that is given
        alias,    ///< a reshape of an array in memory
        kernels,  ///< a fused group
        download, ///< a sink
    };

    Kind kind = kernels;
    NodeId root = 0;
    std::vector<NodeId> nodes; ///< all that it computes, in the graph's order
    std::vector<ArrayId> reads;
    std::vector<ArrayId> writes;
    std::vector<ArrayId> frees; ///< dead after this step

    std::vector<KernelSource> programs; ///< complete, hooks and all; none if the results are empty
    std::vector<StepBuffer> buffers;
    size_t parameter_count = 0;        ///< the first buffers, which every kernel gets as CLW_PARAMS
    std::vector<StepOffset> offsets;   ///< the rest of CLW_PARAMS
    std::vector<std::string> failures; ///< by code, from 1
    std::vector<std::string> notes;
    std::function<void(clw_queue&)> enqueue;

    [[nodiscard]] bool is_fused() const { return nodes.size() > 1; }
};

struct Plan {
    Graph graph; ///< expanded, with unknown lengths at their bounds in `allocated`
    std::vector<ArrayType> allocated;
    std::vector<Step> steps;                ///< uploads, then kernels and aliases, then downloads
    std::map<ArrayId, std::string> reasons; ///< why an array goes through memory
    int64_t peak_bytes = 0;

    /// The error at the step's root, with the name of every stage in the step.
    [[nodiscard]] Error locate(const Step& step, const Error& error) const;

    /// "frame, window, rfft"
    [[nodiscard]] std::string title(const Step& step) const;
};

struct PlanOptions {
    FusionOptions fusion;
    bool wide_indices = false; ///< index with 64 bits even where 32 would do
    bool expanded = false;     ///< the graph needs no further expansion
};

/// No input of a node of `graph` may have an unknown length.
Plan make_plan(Graph graph, const Device& device, const PlanOptions& options = {});

/// An error with the numbers, if the plan needs more memory or a larger buffer than the device has.
std::optional<Error> lack_of_memory(const Plan& plan, const Device& device);

/// The part of a graph that can run before any unknown length is known. It also wants the arrays
/// that the rest needs.
Graph ready_part(const Graph& graph);

} // namespace clweave
