// A session's device, and the arrays that lie on it from one run to the next.
#pragma once

#include "embed/calls.hpp"
#include "embed/cuda.hpp"

namespace clweave {

using Stored = std::shared_ptr<StoredArray>;

/// Buffers in which a run should compute some of its results.
using Reservations = std::map<ArrayId, Memory>;

/// A run that is short of memory moves the arrays to the host. Thread-safe.
class DeviceStore {
  public:
    explicit DeviceStore(const PipelineSettings& settings);

    /// The one device, which opens at the first call.
    const Workers& workers();

    /// Null unless the device can share memory with CUDA.
    CudaDevice* cuda();

    Stored upload(const ArrayType& type, const std::byte* data);
    void download(const StoredArray& array, std::byte* data);

    /// Memory that CUDA shares. Other arrays make way for it if need be.
    Memory allocate_shared(int64_t bytes);

    /// The array that a buffer holds. It stays there if it is `pinned`.
    Stored adopt(const ArrayType& type, Memory memory, bool pinned);

    /// The array, pinned in memory that CUDA shares; a copy, unless it lies in such memory already.
    Stored shared_with_cuda(const StoredArray& array);

    /// The one buffer of this device that holds the array, if there is one.
    Memory buffer_of(const StoredArray& array);

    /// Runs and commits a job that was made for `workers`.
    Arrays run(Job& job, Arrays inputs, const Reservations& reservations = {});

    std::map<std::string, int64_t> counters();

    std::atomic<int64_t> plans = 0; ///< counted by whoever makes a job

  private:
    Context& context();
    Memory memory_with_room(int64_t bytes);

    /// Calls `copy` for the parts of a buffer, side by side, and waits for the lanes.
    void in_parts(int64_t bytes, const std::function<void(Transfers&, int64_t, int64_t)>& copy);

    const std::string devices_;
    const int64_t memory_cap_;
    const std::shared_ptr<Directory> lasting_ = std::make_shared<Directory>();
    std::mutex mutex_;
    Workers workers_;
    std::optional<std::shared_ptr<CudaDevice>> cuda_;
    std::atomic<int64_t> runs_ = 0;
    std::atomic<int64_t> kernel_launches_ = 0;
    std::atomic<int64_t> bytes_to_device_ = 0;
    std::atomic<int64_t> bytes_from_device_ = 0;
};

} // namespace clweave
