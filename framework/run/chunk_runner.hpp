// Running chunks of one schedule on all the workers, and sending their results where they belong.
#pragma once

#include "checkpoint/saved_work.hpp"
#include "run/dispatcher.hpp"
#include "run/interpreter.hpp"

namespace clweave {

/// Where the chunks' results go.
struct Destinations {
    Arrays arrays; ///< for some of the targets
    std::vector<PendingSink*> sinks;
    std::optional<ChunkKeys>
        keys;             ///< if the results go to the checkpoint, and the arrays refer to it
    bool may_stay = true; ///< whether the arrays' pieces may lie on devices
    bool copies = true;   ///< or else the arrays share ResultPiece::data
};

/// An array with no pieces yet, for one of a phase's targets.
std::shared_ptr<StoredArray> array_for(RunState& run, const Graph& graph, const Phase& phase,
                                       ArrayId target, Shape grain = {});

class ChunkRunner {
  public:
    /// For chunks of these `phases`, which load from the scope's arrays. The run's state and the
    /// destinations must outlive this.
    ChunkRunner(RunState& run, const Scope& scope, std::shared_ptr<const Schedule> schedule,
                const std::vector<size_t>& phases, const Destinations& destinations);

    ChunkRunner(const ChunkRunner&) = delete;
    ChunkRunner& operator=(const ChunkRunner&) = delete;

    /// The run remembers the workers that failed.
    ~ChunkRunner();

    /// Runs a chunk on the calling thread. Returns false if the device failed and others remain.
    bool run_here(const ChunkId& chunk);

    /// Hands out the chunks of a phase from `first` to before `end`.
    void add(size_t phase, int64_t first, int64_t end);

    /// Returns once at most so many chunks are unfinished.
    void wait(int64_t most = 0);

    [[nodiscard]] bool is_unfinished(const ChunkId& chunk) const {
        return dispatcher_ && dispatcher_->is_unfinished(chunk);
    }

  private:
    void deliver(const ChunkId& chunk, size_t worker, Outcome& outcome);
    void save(const ChunkId& chunk, size_t worker, const Outcome& outcome);

    RunState& run_;
    std::shared_ptr<const Schedule> schedule_;
    const Destinations& destinations_;
    int64_t steps_;
    double effort_ = 0;                ///< of a task of the heaviest phase
    std::vector<WorkerLanes> workers_; ///< the preferred first
    Compute compute_;
    std::unique_ptr<Dispatcher> dispatcher_;
};

} // namespace clweave
