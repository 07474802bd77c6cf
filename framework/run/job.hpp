// Running a whole graph.
#pragma once

#include "run/interpreter.hpp"
#include "run/local_worker.hpp"

namespace clweave {

struct JobResult {
    Measurements measurements;
    std::map<ArrayId, HostArray> arrays; ///< those that the graph wants
    Arrays stored;                       ///< in their place, from Job::run_in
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

    [[nodiscard]] const Graph& graph() const { return graph_; }

    /// Does the first run's planning and building, as far as they do not depend on data.
    void build();

    /// `inputs` stand for given arrays of the same types. Threads may run a job at once. After the
    /// run, only a result or a copy that is under way still shares an input's memory.
    JobResult run(const std::map<ArrayId, HostArray>& inputs = {});

    /// The same for arrays that outlive the run, wherever they lie. `directory` is a new one, made
    /// from the lasting directory that has the inputs and gets the results.
    JobResult run_in(std::shared_ptr<Directory> directory, Arrays inputs);

  private:
    JobResult run_from(RunState& run, const Scope& given,
                       const std::function<void(const Arrays&, JobResult&)>& take_results);

    /// Null with a checkpoint, whose settings decide the program.
    std::shared_ptr<const Program> program();

    Graph graph_;
    Workers workers_;
    RunOptions options_;
    Planning planning_;
    std::mutex mutex_;
    std::shared_ptr<const Program> program_;
    std::atomic<bool> was_brief_ = false;
};

inline JobResult run_job(Graph graph, Workers workers, RunOptions options = {}) {
    return Job(std::move(graph), std::move(workers), std::move(options)).run();
}

} // namespace clweave
