// Running the chunks of one Map on all the workers, and sending their results where they belong.
#pragma once

#include "checkpoint/saved_work.hpp"
#include "run/dispatcher.hpp"
#include "run/interpreter.hpp"

namespace clweave {

/// How an array takes the ResultPiece::data of a piece that stays on no device.
enum class OnTheHost : uint8_t {
    copied,        ///< to memory up to StoredLayout::most_in_memory, and then to a file
    shared,        ///< up to that limit too
    shared_in_full ///< whatever the array's size
};

/// Where the chunks' results go.
struct Destinations {
    Arrays arrays; ///< for some of the targets
    std::vector<PendingSink*> sinks;
    std::optional<ChunkKeys>
        keys;             ///< if the results go to the checkpoint, and the arrays refer to it
    bool may_stay = true; ///< whether the arrays' pieces may lie on devices
    /// Or on other ranks. A stream's must not, since it cannot start again if one is lost.
    bool may_stay_afar = true;
    OnTheHost on_the_host = OnTheHost::copied;
};

/// For the results of a Map that later steps need: arrays with no pieces yet, each with its grain.
Destinations stored_results(RunState& run, const Map& map, const std::map<ArrayId, Shape>& grains,
                            const Planning& planning);

class ChunkRunner {
  public:
    /// The chunks load from the scope's arrays. The run's state and the destinations must outlive
    /// this.
    ChunkRunner(RunState& run, const Scope& scope, const Map& map,
                const Destinations& destinations);

    ChunkRunner(const ChunkRunner&) = delete;
    ChunkRunner& operator=(const ChunkRunner&) = delete;

    /// The run remembers the workers that failed.
    ~ChunkRunner();

    /// Runs a chunk on the calling thread. Returns false if the device failed and others remain.
    bool run_here(int64_t chunk);

    /// The chunks from `first` to before `end` are handed out by the next `wait`.
    void add(int64_t first, int64_t end);

    /// Returns once all chunks are finished.
    void wait();

  private:
    [[nodiscard]] Task common_task(const Scope& scope, size_t number) const;
    void find_homes(const Scope& scope, const Map& map);
    void deliver(const Batch& batch, size_t worker, Outcome& outcome);
    void save(int64_t chunk, size_t worker, const Outcome& outcome);
    void store(const ResultPiece& piece, size_t worker);

    RunState& run_;
    std::shared_ptr<const Schedule> schedule_;
    const Phase& phase_;
    const Destinations& destinations_;
    bool is_counted_;           ///< false for a plain copy, which is not among the program's Maps
    double effort_;             ///< of a chunk's task
    std::vector<size_t> homes_; ///< empty if no chunk has one
    std::vector<std::pair<Batch, size_t>> added_;
    std::vector<WorkerLanes> workers_; ///< the preferred first
    Compute compute_;
    std::unique_ptr<Dispatcher> dispatcher_;
};

} // namespace clweave
