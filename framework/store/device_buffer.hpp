// A piece's memory on a device.
#pragma once

#include "device/context.hpp"

#include <atomic>

namespace clweave {

/// What a directory's buffers report to it. They may outlive it.
struct DeviceLedger {
    std::mutex mutex;
    std::map<const Context*, int64_t> held; ///< bytes
    std::atomic<int64_t> bytes_read = 0;
    std::atomic<const Context*> lost = nullptr;
};

/// No command writes to it any more, so any lane may read it. A lane must hold it until the
/// commands that read it have ended. Directory::admit makes one.
class DeviceBuffer {
  public:
    DeviceBuffer(std::shared_ptr<DeviceLedger> ledger, std::shared_ptr<Context> device,
                 Memory memory, int64_t bytes, std::shared_ptr<std::byte> view)
        : ledger_(std::move(ledger)), device_(std::move(device)), memory_(std::move(memory)),
          bytes_(bytes), view_(std::move(view)) {}
    DeviceBuffer(const DeviceBuffer&) = delete;
    DeviceBuffer& operator=(const DeviceBuffer&) = delete;
    ~DeviceBuffer();

    [[nodiscard]] const Context* device() const { return device_.get(); }
    [[nodiscard]] const Memory& memory() const { return memory_; }

    /// From any thread. A failure marks the device as lost.
    void read(std::byte* to, const RowCopy& rows) const;

  private:
    std::shared_ptr<DeviceLedger> ledger_;
    std::shared_ptr<Context> device_; ///< before `memory_`, whose pool it holds
    Memory memory_;
    int64_t bytes_;
    /// If the memory is mapped, a read need not wait behind the device's kernels. It comes after
    /// `memory_`, so that it is unmapped before the lease ends.
    std::shared_ptr<std::byte> view_;
};

} // namespace clweave
