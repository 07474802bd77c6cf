// Running a whole graph.
#pragma once

#include "run/interpreter.hpp"
#include "run/local_worker.hpp"

namespace clweave {

struct JobResult {
    Measurements measurements;
    std::map<ArrayId, HostArray> arrays; ///< those that the graph wants
    std::vector<PendingSink> sinks;
    std::shared_ptr<Checkpoint> checkpoint;

    /// Makes the outputs visible, streams before files, and removes the checkpoint. Without this
    /// they are discarded.
    void commit();
};

/// A graph that keeps its program and kernels from one run to the next.
class Job {
  public:
    Job(Graph graph, Workers workers, RunOptions options = {});

    /// Does the first run's planning and building, as far as they do not depend on data.
    void build();

    /// `inputs` stand for given arrays of the same types. Threads may run a job at once. After the
    /// run, only a result or a copy that is under way still shares an input's memory.
    JobResult run(const std::map<ArrayId, HostArray>& inputs = {});

  private:
    /// Null with a checkpoint, whose settings decide the program.
    std::shared_ptr<const Program> program();

    Graph graph_;
    Workers workers_;
    RunOptions options_;
    Planning planning_;
    std::mutex mutex_;
    std::shared_ptr<const Program> program_;
};

inline JobResult run_job(Graph graph, Workers workers, RunOptions options = {}) {
    return Job(std::move(graph), std::move(workers), std::move(options)).run();
}

} // namespace clweave
