// A device of this process, which opens when it is first needed.
#pragma once

#include "run/worker.hpp"

namespace clweave {

class LocalWorker final : public Worker {
  public:
    /// `sharers` is how many devices draw on this process's cores.
    LocalWorker(const DeviceInfo& device, int64_t memory_cap, int64_t sharers = 1, int rank = 0);

    Context& context();
    Device limits() override { return context().limits(); }
    Outcome run(const Task& task, size_t lane, const Inputs& inputs,
                const TaskProgress& progress) override;
    void rest(const Schedule* schedule) override;
    void reset_peak() override;
    const Context* place() override { return open_; }

  private:
    struct Plans;

    std::shared_ptr<Plans> plans_for(const std::shared_ptr<const Schedule>& schedule);
    void forget_dead_schedules();

    DeviceInfo device_;
    int64_t memory_cap_;
    std::mutex opening_;
    std::shared_ptr<Context> context_;
    std::atomic<const Context*> open_ = nullptr; ///< can be read while another thread opens it
    std::mutex mutex_;
    std::map<const Schedule*, std::shared_ptr<Plans>> plans_;
};

/// `memory_cap` is in bytes for each device; 0 means all that it has.
Workers local_workers(const std::vector<DeviceInfo>& devices, int64_t memory_cap = 0, int rank = 0);

} // namespace clweave
