// One open device: its context, queue, memory and programs.
#pragma once

#include "device/program_cache.hpp"
#include "device/transfers.hpp"
#include "device/tunings.hpp"

namespace clweave {

struct Probe {
    std::string name;
    std::string source;
    size_t group_size;
    std::vector<std::string> patches;
};

/// One thread at a time may use a context; only `programs` is thread-safe.
class Context {
  public:
    /// `memory_cap` is in bytes; 0 means all that the device has.
    explicit Context(const DeviceInfo& device, int64_t memory_cap = 0,
                     const std::string& cache_folder = default_cache_folder());

    [[nodiscard]] cl_context handle() const { return context_.get(); }
    [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }
    [[nodiscard]] const DeviceInfo& device() const { return device_; }
    [[nodiscard]] const std::string& cache_folder() const { return cache_folder_; }

    /// The limits that plugins plan for.
    [[nodiscard]] const clw_device& limits() const { return device_.limits; }

    void finish() const { check_cl(clFinish(queue()), "running the queued kernels"); }

    /// See clw_device.probe.
    bool probe(const Probe& probe);

    /// Bytes read and written a second by a large copy on the device.
    double measure_bandwidth();

  private:
    bool run_probe(const Probe& probe);
    void probe_local_memory();

    DeviceInfo device_;
    std::string cache_folder_;
    ContextHandle context_;
    QueueHandle queue_;

  public:
    BufferPool pool;
    ProgramCache programs;
    Transfers transfers;
    Tunings tunings;
};

/// When a finished command started and ended, in milliseconds on the device's clock.
std::pair<double, double> event_times(cl_event event);

} // namespace clweave
