// One open device: its context, queue, memory and programs.
#pragma once

#include "device/program_cache.hpp"
#include "device/transfers.hpp"
#include "device/tunings.hpp"
#include "device/verdicts.hpp"

namespace clweave {

struct Probe {
    std::string name;
    std::string source;
    size_t group_size;
    std::vector<std::string> patches;
};

/// An in-order queue and its staging memory, for one thread at a time. The lanes of a device run
/// side by side, so one's transfers overlap another's kernels.
class Lane {
  public:
    Lane(cl_context context, const DeviceInfo& device, BufferPool& buffers);

    [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }
    [[nodiscard]] Memory acquire(int64_t bytes) const { return pool.acquire(bytes, queue()); }
    void finish() { check_cl(drain(), "running the queued kernels"); }

    /// Waits for the queue, and does not throw.
    cl_int drain();

  private:
    QueueHandle queue_;

  public:
    BufferPool& pool;
    CommandWatch watch;
    Transfers transfers;
    int shortages = 0; ///< failures in a row that were taken for a lack of memory
    std::mutex mutex;  ///< held by the thread that uses it
};

/// Thread-safe.
class Context : public std::enable_shared_from_this<Context> {
  public:
    /// `memory_cap` is in bytes; 0 means all that the device has.
    explicit Context(const DeviceInfo& device, int64_t memory_cap = 0,
                     const std::string& cache_folder = default_cache_folder());

    [[nodiscard]] cl_context handle() const { return context_.get(); }
    [[nodiscard]] const DeviceInfo& device() const { return device_; }
    [[nodiscard]] const std::string& cache_folder() const { return cache_folder_; }

    /// The limits that plugins plan for.
    [[nodiscard]] const clw_device& limits() const { return device_.limits; }

    /// Made on first use.
    Lane& lane(size_t number);

    /// For probes, measurements and reading stored pieces. The other lanes may be waiting for
    /// those.
    Lane& spare_lane() { return lane(SIZE_MAX); }

    /// See clw_device.probe.
    bool probe(const Probe& probe);

    /// Bytes read and written a second by a large copy on the device.
    double measure_bandwidth();

  private:
    /// Absent where the device was short of memory, which says nothing of its abilities.
    std::optional<bool> run_probe(const Probe& probe);
    void probe_local_memory();
    void require_long_loops();

    DeviceInfo device_;
    std::string cache_folder_;
    ContextHandle context_;

  public:
    BufferPool pool;
    ProgramCache programs;
    Tunings tunings;
    Verdicts verdicts;

  private:
    std::mutex mutex_;
    std::map<size_t, Lane> lanes_;
};

/// When a finished command started and ended, in milliseconds on the device's clock.
std::pair<double, double> event_times(cl_event event);

} // namespace clweave
