// Running a whole graph.
#pragma once

#include "run/run.hpp"

namespace clweave {

struct JobResult {
    Measurements measurements;
    std::map<ArrayId, HostArray> arrays; ///< those that the graph wants
    std::vector<PendingSink> sinks;
    std::shared_ptr<Checkpoint> checkpoint;

    /// Makes the outputs visible, in the pipeline's order, and removes the checkpoint. Without this
    /// they are discarded.
    void commit();
};

/// A graph that keeps its plans and kernels from one run to the next. Where a length is unknown,
/// the stages after it are typed and planned once it is known.
class Job {
  public:
    Job(Graph graph, Crew crew, RunOptions options = {});

    /// Does the first run's planning and building, as far as they do not depend on data.
    void build();

    /// `inputs` stand for given arrays of the same types. Threads may run a job at once. After the
    /// run, only a result or a copy that is under way still shares an input's memory.
    JobResult run(const std::map<ArrayId, HostArray>& inputs = {});

  private:
    /// The stages that can run before the next unknown length is known.
    struct Part {
        Graph graph;
        bool is_last = false;
        std::shared_ptr<const Prepared> prepared;
    };

    [[nodiscard]] std::shared_ptr<const Prepared> prepare(const Graph& expanded,
                                                          const Planning& planning) const;
    std::shared_ptr<const Part> part_of(const Graph& graph, const Planning& planning,
                                        bool is_first);
    Stores run_fitting(const Part& part, const Stores& stores, Planning planning, Run& run) const;
    void read_streams(Graph& graph, Stores& stores, const Planning& planning, Run& run);

    Graph graph_;
    Crew crew_;
    RunOptions options_;
    Planning planning_;
    std::mutex mutex_;
    std::shared_ptr<const Part> first_;
};

inline JobResult run_job(Graph graph, Crew crew, RunOptions options = {}) {
    return Job(std::move(graph), std::move(crew), std::move(options)).run();
}

/// Replaces each source of unknown length by its data in memory, for a graph that must run twice.
void hold_streams(Graph& graph);

} // namespace clweave
