// A device that runs tasks, on this host or another.
#pragma once

#include "run/task.hpp"

namespace clweave {

/// A device this much weaker than another is taken to be too slow until a chunk's time is known.
inline constexpr double peer_ratio = 8;

struct WorkerInfo {
    std::string name;
    std::string identity; ///< see DeviceInfo
    size_t index = 0;     ///< on its host
    int rank = 0;
    int64_t lanes = 1; ///< worth having in flight where transfers matter
    int64_t forced_chunks = 0;
    Device limits{};       ///< but for those that need an open device
    double unit_speed = 1; ///< see DeviceInfo, for these three
    bool shares_host_memory = false;
    bool is_reserve = false;

    /// A guess at its arithmetic, to compare with another's before either has run.
    [[nodiscard]] double strength() const {
        return static_cast<double>(limits.compute_units) * unit_speed;
    }

    /// "device 1 (H100) of rank 2"
    [[nodiscard]] std::string title() const {
        return cat("device ", index, " (", name, ')', rank == 0 ? "" : cat(" of rank ", rank));
    }

    void warn_that_it_is_dropped(const Error& why) const;
};

/// Another process of the job. Thread-safe.
class Rank {
  public:
    virtual ~Rank() = default;

    /// Returns false if the rank cannot see the file.
    virtual bool open(const std::shared_ptr<const SharedDraft>& draft) = 0;

    /// Returns once all that the rank wrote is in the file.
    virtual void close(const std::shared_ptr<const SharedDraft>& draft) = 0;
};

/// Thread-safe. It keeps the plans of a schedule for as long as the schedule lives.
class Worker {
  public:
    explicit Worker(WorkerInfo described) : info(std::move(described)) {}
    virtual ~Worker() = default;

    /// Opens the device. The result's pointers live as long as the worker.
    virtual Device limits() = 0;

    /// Tasks on one lane take turns. An error's cause says whether less memory or another device
    /// might do better.
    virtual Outcome run(const Task& task, size_t lane, const Inputs& inputs,
                        const TaskProgress& progress) = 0;

    /// Frees what idle lanes hold on the device for a schedule, or for all if that is null.
    virtual void rest(const Schedule* /*schedule*/) {}

    /// Has the outcomes' peak of memory count from now.
    virtual void reset_peak() {}

    /// What the directory knows the device by. Null if it can hold no pieces of this process.
    virtual const Context* place() { return nullptr; }

    /// Bytes of the device that stored pieces take.
    virtual int64_t held_bytes(const Directory& directory) { return directory.bytes_on(place()); }

    /// Null in this process. A worker on another rank runs batches, and finds its own way past a
    /// kernel that does not fit or an allocation that fails.
    virtual Rank* other_rank() { return nullptr; }

    const WorkerInfo info;
    std::atomic<bool> has_lost_pieces = false; ///< of a worker on another rank
    std::atomic<int> stale_lanes = 0;          ///< still in a task whose result nobody needs
    std::atomic<int64_t> programs_built = 0;   ///< ever
};

/// The devices of a job; those of this process come first.
using Workers = std::vector<std::shared_ptr<Worker>>;

/// The other ranks that lend these workers, by their numbers.
std::map<int, Rank*> other_ranks(const Workers& workers);

/// Whether a device would compute on double precision, and not only pass it on.
bool needs_float64(const Graph& graph);

/// Those that can run the graph, and reserves only if no other can. If none can, all but the
/// reserves.
Workers workers_for(const Graph& graph, Workers workers);

/// Opens one device of each kind. Those that do not open are dropped with a warning.
Planning planning_for(Workers& workers, const PlanOptions& options);

} // namespace clweave
