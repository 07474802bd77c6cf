// Dividing a graph into phases of chunks.
#pragma once

#include "kernel/plan.hpp"
#include "schedule/tiling.hpp"

namespace clweave {

/// Chunks that need nothing of one another.
struct Phase {
    Targets targets;
    Grid grid; ///< over each target; with no axes where the phase is the whole graph
    /// The targets are all the graph's results, of any shapes, so the one chunk is the graph
    /// itself.
    bool is_whole_graph = false;
    std::map<ArrayId, Shape> loads; ///< what a usual chunk takes of each source and stored array
    int64_t peak_bytes = 0;         ///< of a usual chunk
    double effort = 1;              ///< of a usual chunk, as clw_piece.work with its transfers
    bool overlaps = false;          ///< whether a device should have several chunks in flight
    bool is_copy = false;           ///< of the one array that it loads; see program/copies.hpp
    double work = 0;                ///< the part of `effort` that is not transfers

    [[nodiscard]] int64_t chunks() const { return grid.size(); }

    /// Absent where the targets come whole.
    [[nodiscard]] std::optional<Region> region(int64_t chunk) const {
        return grid.shape == grid.tile ? std::nullopt : std::optional(grid[chunk]);
    }
};

/// A graph with no loop and no input of unknown length, and how it is cut.
struct Schedule {
    Graph graph; ///< expanded
    std::vector<Phase> phases;
    PlanOptions plan;

    [[nodiscard]] int64_t chunks() const;

    /// Whether a later phase loads the array.
    [[nodiscard]] bool stages(ArrayId array) const {
        return std::ranges::any_of(
            phases, [&](const Phase& phase) { return phase.targets.staged.contains(array); });
    }
};

/// All that a schedule depends on, beside the graph.
struct Planning {
    /// One of each kind among the job's devices, the fastest first. They have one memory cap.
    std::vector<Device> models;
    PlanOptions plan;
    CutOptions cut;
    bool shares_host_memory = false; ///< a device does, such as a CPU or an integrated GPU
    int64_t ranks = 1;
};

/// Expands a graph until every model can run it.
Graph expand_for(Graph graph, const Planning& planning);

/// The sinks' inputs and the wanted arrays, less those that are given.
std::set<ArrayId> results_of(const Graph& graph);

/// Halves each phase's tile until its real plan fits, or fails with the numbers.
void fit_schedule(Schedule& schedule, const Chunker& chunker);

/// One phase of one chunk, unless the graph must be cut or gains by it.
Schedule fitted_schedule(const Graph& expanded, const Planning& planning);

} // namespace clweave
