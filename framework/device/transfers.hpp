// Moving data between the host and a device's buffers.
#pragma once

#include "device/buffer_pool.hpp"
#include "device/command_watch.hpp"

#include <deque>
#include <functional>
#include <mutex>

namespace clweave {

struct MemorySpan {
    cl_mem buffer;
    int64_t offset;
    int64_t bytes;
};

/// Rows of equal length that lie a pitch apart, in two pieces of memory. All numbers are bytes.
struct RowCopy {
    struct Side {
        int64_t offset;
        int64_t pitch;
    };

    int64_t rows;
    int64_t row_bytes;
    Side from;
    Side to;
};

/// A device that shares the host's memory is mapped, with no copy. Others get pieces through a
/// small ring of pinned buffers, since pinning costs more than the copy it speeds up.
/// Several threads may upload or read spans at once; other calls take one thread at a time.
class Transfers {
  public:
    /// The largest piece that goes through the ring. With smaller ones, the lanes queue for
    /// NVIDIA's driver and the bus stands idle.
    static constexpr int64_t piece_bytes = 4 << 20;

    Transfers(cl_context context, cl_command_queue queue, const DeviceInfo& device,
              CommandWatch& watch);
    Transfers(const Transfers&) = delete;
    Transfers& operator=(const Transfers&) = delete;
    ~Transfers();

    /// `fill` writes the span's bytes, which may still be on their way when this returns.
    void upload(const MemorySpan& span, const std::function<void(std::byte*)>& fill);

    /// The span in place, until the result is dropped; null if it is not in the host's memory.
    std::shared_ptr<std::byte> view(const MemorySpan& span);

    void write(const MemorySpan& span, const void* data);
    void read(const MemorySpan& span, void* data);
    void read(cl_mem from, std::byte* to, const RowCopy& rows);

    /// Within the device. It is only queued when this returns.
    void copy(cl_mem from, cl_mem to, const RowCopy& rows);
    void zero(const MemorySpan& span);

    /// Bytes handed over, whether copied or mapped.
    int64_t bytes_to_device = 0;
    int64_t bytes_from_device = 0;

  private:
    static void wait_and_release(cl_event event);

    struct Slot {
        std::shared_ptr<std::byte> pages; ///< null where the driver allocates them
        MemoryHandle buffer;
        std::shared_ptr<std::byte> data;
        Handle<cl_event, wait_and_release> in_use; ///< so that the pages outlast their transfer

        void wait();
    };

    std::shared_ptr<std::byte> map(const MemorySpan& span, cl_map_flags flags);
    [[nodiscard]] static bool worth_pinning(int64_t bytes);
    Slot new_slot();
    /// Waits for the slot that has been idle longest, or pins another if only `spare` are idle.
    Slot take_slot(size_t spare);
    void check_arrival() const {
        check_cl(watch_.take_error(), "a transfer, or a kernel before it,");
    }

    cl_context context_;
    cl_command_queue queue_;
    bool shared_;
    bool pins_in_place_;
    CommandWatch& watch_;
    std::deque<Slot> ring_; ///< the slots that no thread is filling or emptying
    std::mutex mutex_;
};

} // namespace clweave
