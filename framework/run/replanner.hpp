// The one place that plans again after a setback.
//
// | Setback                         | Remedies, in turn                                       |
// | A kernel does not build or fit  | the region again, with lower limits or its stages apart |
// | An allocation fails             | the region again, once stored pieces are on the host;   |
// |                                 | the region in halves; the graph, for half the memory    |
// | A piece cannot be read back     | the graph again, without that piece's device            |
//
// A device that fails needs no new plan: the dispatcher gives its region to another.
#pragma once

#include "run/worker.hpp"

namespace clweave {

/// For one run. Thread-safe.
class Replanner {
  public:
    Replanner(Workers workers, std::shared_ptr<Directory> directory)
        : workers_(std::move(workers)), directory_(std::move(directory)) {}

    /// Runs a task on a lane of a worker, again and in parts if need be.
    Outcome run(Task task, size_t worker, size_t lane, const Inputs& inputs,
                const TaskProgress& progress);

    /// After a program has failed: whether to lower its graph again with `planning`, and run that.
    /// `given` has the arrays that it would start from. A lost device joins `dropped`.
    bool plan_again(const Error& error, const Arrays& given, Planning& planning,
                    std::set<size_t>& dropped);

    /// Lets stored pieces fill the devices again, once the work that was short of memory is done.
    void forget_shortages();

  private:
    using PhaseOnWorker = std::tuple<std::shared_ptr<const Schedule>, size_t, size_t>;

    Outcome run_part(Task task, size_t worker, size_t lane, const Inputs& inputs,
                     const TaskProgress& progress);
    Outcome run_afar(const Task& task, size_t worker, size_t lane, const Inputs& inputs,
                     const TaskProgress& progress);
    bool evict(size_t worker);
    bool halve(const Task& task, size_t worker, const Shape& tile);

    Workers workers_;
    std::shared_ptr<Directory> directory_;
    std::mutex mutex_;
    std::map<PhaseOnWorker, Shape> part_tiles_;
    std::map<size_t, int64_t> rooms_;   ///< by worker, after an eviction; see Task::room
    std::set<const Worker*> lost_afar_; ///< for which the graph has started again
    std::optional<double> uncut_bytes_; ///< of a whole graph that found no memory
};

} // namespace clweave
