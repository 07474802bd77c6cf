// The host's memory: how much there is, and buffers that are used again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace clweave {

/// Bytes that this process could still take, within the limits of its container or batch job.
int64_t available_host_memory();

/// With undefined contents, and on huge pages if it is large.
std::shared_ptr<std::byte> new_host_memory(int64_t bytes);

struct HostSegment;

/// Fresh pages cost more than a copy into them, so a buffer that is dropped waits here for a later
/// request. The pool holds little more than the most that was ever in use at once.
/// Thread-safe. A buffer may outlive it, and then keeps the segment that it was cut from.
class HostPool {
  public:
    HostPool() = default;
    HostPool(const HostPool&) = delete;
    HostPool& operator=(const HostPool&) = delete;
    ~HostPool();

    /// With undefined contents.
    std::shared_ptr<std::byte> acquire(int64_t bytes);

    /// Of the pages that have been lent before.
    [[nodiscard]] int64_t idle_bytes() const;

  private:
    std::shared_ptr<std::byte> cut(int64_t bytes);

    std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>(); ///< the buffers' too
    std::vector<std::shared_ptr<HostSegment>> segments_;
};

} // namespace clweave
