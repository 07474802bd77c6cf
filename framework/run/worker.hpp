// A device that runs chunks, on this host or another.
#pragma once

#include "run/executor.hpp"
#include "schedule/schedule.hpp"

#include <atomic>

namespace clweave {

/// What all devices know of one part of a job.
struct Work {
    Schedule schedule;
    PlanOptions plan;
    ExecuteOptions execute;
};

struct Task {
    size_t phase = 0;
    int64_t chunk = 0;

    auto operator<=>(const Task&) const = default;
};

using Choices = std::map<std::string, std::string>;

struct Outcome {
    /// The targets' pieces in turn, and again for each further part of a chunk that had to shrink.
    std::vector<ResultPiece> pieces;
    Measurements measured;
    double ms = 0;   ///< without planning and building
    Choices tunings; ///< those that the device has consulted
};

/// A worker's plans for one Work. Each lane is used by one thread at a time.
class Session {
  public:
    virtual ~Session() = default;

    /// An error's cause says whether another lane or device might do better.
    virtual Outcome run(const Task& task, size_t lane, const Inputs& inputs,
                        const std::function<void(double)>& progress) = 0;

    /// Plans and builds ahead of the task's run, if that can be done.
    virtual void build(const Task& /*task*/) {}

    /// Frees what the lane holds on the device between chunks.
    virtual void rest(size_t lane) = 0;
};

/// A device this much weaker than another is taken to be too slow until a chunk's time is known.
inline constexpr double peer_ratio = 8;

struct DeviceModel {
    std::string name;
    std::string identity; ///< see DeviceInfo
    size_t index = 0;     ///< on its host
    int rank = 0;
    int64_t lanes = 1; ///< worth having in flight where transfers matter
    int64_t forced_chunks = 0;
    Device limits{}; ///< but for those that need an open device

    /// A guess at its arithmetic, to compare with another's before either has run.
    [[nodiscard]] double strength() const {
        return static_cast<double>(limits.compute_units) *
               (limits.kind == CLW_DEVICE_GPU ? 128 : 8);
    }

    /// "device 1 (H100) of rank 2"
    [[nodiscard]] std::string title() const {
        return cat("device ", index, " (", name, ')', rank == 0 ? "" : cat(" of rank ", rank));
    }

    void warn_that_it_is_dropped(const Error& why) const;
};

class Worker {
  public:
    explicit Worker(DeviceModel described) : model(std::move(described)) {}
    virtual ~Worker() = default;

    /// Opens the device. The result's pointers live as long as the worker.
    virtual Device limits() = 0;

    /// The session keeps the device open.
    virtual std::shared_ptr<Session> start(std::shared_ptr<const Work> work) = 0;

    /// Has the outcomes' peak of memory count from now.
    virtual void reset_peak() {}

    const DeviceModel model;
    std::atomic<int> stale_lanes = 0;        ///< still in a task whose result nobody needs
    std::atomic<int64_t> programs_built = 0; ///< ever
};

/// A device of this process, which opens when it is first needed.
class LocalWorker final : public Worker, public std::enable_shared_from_this<LocalWorker> {
  public:
    /// `sharers` is how many devices draw on this process's cores.
    LocalWorker(const DeviceInfo& device, int64_t memory_cap, int64_t sharers = 1, int rank = 0);

    Context& context();
    Device limits() override { return context().limits(); }
    std::shared_ptr<Session> start(std::shared_ptr<const Work> work) override;
    void reset_peak() override;

  private:
    DeviceInfo device_;
    int64_t memory_cap_;
    std::mutex mutex_;
    std::unique_ptr<Context> context_;
};

/// The devices of a job; those of this process come first.
using Crew = std::vector<std::shared_ptr<Worker>>;

/// `memory_cap` is in bytes for each device; 0 means all that it has.
Crew local_crew(const std::vector<DeviceInfo>& devices, int64_t memory_cap = 0, int rank = 0);

} // namespace clweave
