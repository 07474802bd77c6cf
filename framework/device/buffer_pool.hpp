// Device memory, reused and capped.
#pragma once

#include "device/discovery.hpp"

#include <map>
#include <mutex>
#include <set>

namespace clweave {

/// A lease on a buffer. Dropping the last copy returns the buffer to its pool, which must outlive
/// it. It is reused only on the same in-order queue, so commands still queued on it are safe.
using Memory = std::shared_ptr<std::remove_pointer_t<cl_mem>>;

/// Thread-safe.
class BufferPool {
  public:
    BufferPool(cl_context context, const DeviceInfo& device);

    /// At least `bytes`, with undefined contents. Fails with the numbers if they do not fit.
    Memory acquire(int64_t bytes, cl_command_queue queue = nullptr);

    /// The most bytes held at once, idle buffers included, since reset_peak(). Those that have
    /// been idle all that time do not count.
    [[nodiscard]] int64_t peak_bytes() const;
    void reset_peak();

    /// Gives the idle buffers back to the driver.
    void trim();

    /// The cap, less what is leased.
    [[nodiscard]] int64_t free_bytes() const;

    /// What a request for `bytes` takes from the cap.
    static int64_t rounded(int64_t bytes);

  private:
    using Key = std::pair<cl_command_queue, int64_t>;
    using Idle = std::multimap<Key, MemoryHandle>;

    [[nodiscard]] MemoryHandle allocate(int64_t bytes) const;
    Idle::node_type take(Idle::iterator idle);
    void make_room(int64_t bytes);
    Memory lease(MemoryHandle buffer, Key key);

    cl_context context_;
    int64_t cap_;
    int64_t largest_;
    bool on_host_;
    int64_t held_ = 0;
    int64_t peak_ = 0;
    Idle idle_;
    std::set<cl_mem> unused_; ///< idle since reset_peak()
    int64_t unused_bytes_ = 0;
    mutable std::mutex mutex_;
};

} // namespace clweave
