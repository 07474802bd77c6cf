// Running a whole graph.
#pragma once

#include "device/context.hpp"
#include "planner/plan.hpp"
#include "runtime/host_io.hpp"
#include "runtime/measurements.hpp"

namespace clweave {

struct RunOptions {
    PlanOptions plan;
    int repeat = 1; ///< how often the kernels run; data moves once
};

struct JobResult {
    Measurements measurements;
    std::map<ArrayId, HostArray> arrays; ///< those that the graph wants
    std::vector<PendingSink> sinks;

    /// Makes the outputs visible, in the pipeline's order. Without this they are discarded.
    void commit();
};

/// Replaces each source of unknown length by its data, which a pipe gives only once.
void read_streams(Graph& graph);

/// Where a length is unknown, the stages after it are typed and planned once it is known.
JobResult run_job(Graph graph, Context& context, const RunOptions& options = {});

} // namespace clweave
