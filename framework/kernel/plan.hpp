// What a device will do for a graph: commands in order, with their kernels and buffers.
#pragma once

#include "fuse/fusion.hpp"

namespace clweave {

/// A buffer that a command's kernels can be given.
struct KernelBuffer {
    enum Kind { array, table, scratch };

    Kind kind = array;
    ArrayId id = 0;                    ///< of an array
    std::shared_ptr<const Table> data; ///< of a table
    int64_t bytes = 0;
};

/// A number that a chunk's kernels are given: where an array's region starts, or its length.
struct KernelOffset {
    ArrayId array;
    size_t axis;
    bool is_length;
};

struct Command {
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
    std::vector<ArrayId> frees; ///< dead after this command

    std::vector<KernelSource> programs; ///< complete, hooks and all; none if the results are empty
    std::vector<KernelBuffer> buffers;
    size_t parameter_count = 0;        ///< the first buffers, which every kernel gets as CLW_PARAMS
    std::vector<KernelOffset> offsets; ///< they follow in CLW_PARAMS
    std::vector<int64_t> lengths;      ///< the last of CLW_PARAMS; see kernel/lengths.hpp
    bool takes_steps = false;          ///< see FusedGroup
    bool runs_steps = false;           ///< its kernel loops over them
    std::vector<std::string> failures; ///< by code, from 1
    std::map<std::string, NodeId> failing_points; ///< by their failures
    std::vector<std::string> notes;
    std::function<void(clw_queue&)> enqueue;

    [[nodiscard]] bool is_fused() const { return nodes.size() > 1; }
};

/// For the body of a loop: the wanted array that is each given array's value at the next step.
using Feedback = std::map<ArrayId, ArrayId>;

struct Plan {
    Graph graph; ///< expanded, with unknown lengths at their bounds in `allocated`
    std::vector<ArrayType> allocated;
    std::vector<Command> commands;          ///< uploads, then kernels and aliases, then downloads
    std::map<ArrayId, std::string> reasons; ///< why an array goes through memory
    int64_t peak_bytes = 0;
    Feedback feedback; ///< if not empty, the commands can run several steps, and free no upload
    bool steps_in_kernel = false; ///< one launch runs all those steps

    /// The error at the command's root, with the name of every stage in the command.
    [[nodiscard]] Error locate(const Command& command, const Error& error) const;

    /// "frame, window, rfft"
    [[nodiscard]] std::string title(const Command& command) const;
};

struct PlanOptions {
    FusionOptions fusion;
    bool wide_indices = false; ///< index with 64 bits even where 32 would do
    bool expanded = false;     ///< the graph needs no further expansion
    Feedback feedback;
};

/// No input of a node of `graph` may have an unknown length.
Plan make_plan(Graph graph, const Device& device, const PlanOptions& options = {});

/// An error with the numbers, if the plan needs more memory or a larger buffer than the device has.
std::optional<Error> lack_of_memory(const Plan& plan, const Device& device);

} // namespace clweave
