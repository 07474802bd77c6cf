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
    Directory() = default;

    /// For a run whose inputs and results outlive it in `lasting`. The two count their buffers
    /// together, and `evict` moves the pieces of both.
    explicit Directory(std::shared_ptr<Directory> lasting)
        : lasting_(std::move(lasting)), ledger_(lasting_->ledger_) {}

    /// An array with no pieces yet. It leaves the directory when its last user drops it.
    std::shared_ptr<StoredArray> add(ArrayType type, StoredLayout layout = {});

    /// An array that shares the host's memory.
    std::shared_ptr<StoredArray> add(const HostArray& array);

    /// An array that is read from its source whenever it is needed.
    std::shared_ptr<StoredArray> add_source(const Graph& graph, const Node& source);

    /// Moves an array of this directory to the lasting one.
    void hand_over(const std::shared_ptr<StoredArray>& array);

    /// Before a run: offers a buffer of a device, in which a job of one chunk computes this array.
    void reserve(ArrayId array, const Context* device, Memory memory, int64_t bytes) {
        reserved_[{array, device, bytes}] = std::move(memory);
    }

    /// That buffer, once, or null.
    Memory take_reserved(ArrayId array, const Context* device, int64_t bytes);

    /// Counts a buffer against the device, or gives null if its pieces would then exceed `room`.
    std::shared_ptr<const DeviceBuffer> admit(Context& device, Memory memory, int64_t bytes,
                                              int64_t room, std::shared_ptr<std::byte> view = {});

    [[nodiscard]] int64_t bytes_on(const Context* device) const;

    /// Moves every piece on the device to the host. Returns whether there was any.
    bool evict(const Context* device);

    /// Empties every array, so that none holds a caller's memory or a device's.
    void clear();

    /// What was read from pieces on devices, other than by the chunks that made them.
    [[nodiscard]] int64_t bytes_from_devices() const { return ledger_->bytes_read; }

    /// A device from which a piece could not be read, if there is one. Asking forgets it.
    const Context* take_lost_device() { return ledger_->lost.exchange(nullptr); }

    HostPool host_pool; ///< for the chunks' results

  private:
    [[nodiscard]] std::vector<std::shared_ptr<StoredArray>> live_arrays();
    void enter(const std::shared_ptr<StoredArray>& array);

    std::shared_ptr<Directory> lasting_;
    std::shared_ptr<DeviceLedger> ledger_ = std::make_shared<DeviceLedger>();
    std::mutex mutex_;
    std::vector<std::weak_ptr<StoredArray>> arrays_;
    size_t live_at_last_sweep_ = 0;
    std::map<std::tuple<ArrayId, const Context*, int64_t>, Memory> reserved_;
};

} // namespace clweave
