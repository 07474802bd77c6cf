// Dividing a job into phases of chunks.
#pragma once

#include "kernel/plan.hpp"
#include "schedule/tiling.hpp"

namespace clweave {

/// Chunks that need nothing of one another.
struct Phase {
    Targets targets;
    Shape shape; ///< of each target; empty if they differ, and then come whole
    Shape tile;
    size_t lead = 0;        ///< the axis on which chunks advance last
    int64_t peak_bytes = 0; ///< of a usual chunk
    double effort = 1;      ///< of a usual chunk, as clw_piece.work with its transfers
    bool overlaps = false;  ///< whether a device should have several chunks in flight

    [[nodiscard]] int64_t chunks() const;

    /// Absent where the targets come whole.
    [[nodiscard]] std::optional<Region> region(int64_t chunk) const;
};

struct Schedule {
    Graph graph; ///< expanded
    std::vector<Phase> phases;
    bool is_cut = false; ///< if not, the one phase is the graph as it stands

    [[nodiscard]] int64_t chunks() const;

    /// Whether the array waits on the host for a later phase.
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
};

/// Expands a graph until every model can run it.
Graph expand_for(Graph graph, const Planning& planning);

/// The chunker's graph in phases, whose tiles rest on estimates.
Schedule cut_schedule(const Chunker& chunker, const CutOptions& options);

/// The plan of a usual chunk of a phase.
Plan sample_plan(const Chunker& chunker, const Phase& phase, PlanOptions options);

/// Halves each phase's tile until its real plan fits, or fails with the numbers.
void fit_schedule(Schedule& schedule, const Chunker& chunker, const PlanOptions& options);

/// For an expanded graph in which no input has an unknown length. It is cut and fitted if it must
/// be, or gains by it. Where the estimates were too low, it tries again with more phases.
Schedule fitted_schedule(const Graph& expanded, const Planning& planning);

} // namespace clweave
