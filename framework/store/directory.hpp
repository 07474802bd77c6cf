// Where the pieces of a run's arrays lie.
#pragma once

#include "store/stored_array.hpp"

namespace clweave {

/// The arrays that one program can see.
using Arrays = std::map<ArrayId, std::shared_ptr<StoredArray>>;

/// Knows every array of a run, and how much of each device's memory their pieces hold. A piece
/// stays on the device that made it while there is room. Thread-safe.
class Directory {
  public:
    /// An array with no pieces yet. It leaves the directory when its last user drops it.
    std::shared_ptr<StoredArray> add(ArrayType type, StoredLayout layout = {});

    /// An array that shares the host's memory.
    std::shared_ptr<StoredArray> add(const HostArray& array);

    /// An array that is read from its source whenever it is needed.
    std::shared_ptr<StoredArray> add_source(const Graph& graph, const Node& source);

    /// Counts a buffer against the device, or gives null if its pieces would then exceed `room`.
    std::shared_ptr<const DeviceBuffer> admit(Context& device, Memory memory, int64_t bytes,
                                              int64_t room);

    [[nodiscard]] int64_t bytes_on(const Context* device) const;

    /// Moves every piece on the device to the host. Returns whether there was any.
    bool evict(const Context* device);

    /// Empties every array, so that none holds a caller's memory or a device's.
    void clear();

    /// What was read from pieces on devices, other than by the chunks that made them.
    [[nodiscard]] int64_t bytes_from_devices() const { return ledger_->bytes_read; }

    /// A device from which a piece could not be read, if there is one. Asking forgets it.
    const Context* take_lost_device() { return ledger_->lost.exchange(nullptr); }

  private:
    [[nodiscard]] std::vector<std::shared_ptr<StoredArray>> live_arrays();

    std::shared_ptr<DeviceLedger> ledger_ = std::make_shared<DeviceLedger>();
    std::mutex mutex_;
    std::vector<std::weak_ptr<StoredArray>> arrays_;
};

} // namespace clweave
