#include "device/transfers.hpp"

#include "core/host_memory.hpp"

#include <cstring>
#include <optional>

namespace clweave {
namespace {

std::shared_ptr<std::byte> pageable(int64_t bytes) {
    return {new std::byte[static_cast<size_t>(bytes)], std::default_delete<std::byte[]>()};
}

using Triple = std::array<size_t, 3>;

Triple origin_of(const RowCopy::Side& side) {
    return {static_cast<size_t>(side.offset % side.pitch),
            static_cast<size_t>(side.offset / side.pitch), 0};
}

Triple extent_of(const RowCopy& rows) {
    return {static_cast<size_t>(rows.row_bytes), static_cast<size_t>(rows.rows), 1};
}

} // namespace

Transfers::Transfers(cl_context context, cl_command_queue queue, const DeviceInfo& device,
                     CommandWatch& watch)
    : context_(context), queue_(queue), shared_(device.shares_host_memory),
      pins_in_place_(device.limits.nvidia_capability != 0), watch_(watch) {}

Transfers::~Transfers() {
    for (Slot& slot : ring_) {
        slot.data.reset();
    }
    clFinish(queue_);
}

std::shared_ptr<std::byte> Transfers::map(const MemorySpan& span, cl_map_flags flags) {
    void* data = nullptr;
    watch_.enqueue("clEnqueueMapBuffer", [&](cl_event* event) {
        cl_int code = CL_SUCCESS;
        data = clEnqueueMapBuffer(queue_, span.buffer, CL_TRUE, flags, span.offset, span.bytes, 0,
                                  nullptr, event, &code);
        return code;
    });
    std::shared_ptr<std::byte> view(
        static_cast<std::byte*>(data), [queue = queue_, span](std::byte* mapped) {
            clEnqueueUnmapMemObject(queue, span.buffer, mapped, 0, nullptr, nullptr);
        });
    check_arrival();
    return view;
}

bool Transfers::worth_pinning(int64_t bytes) {
    return bytes >= piece_bytes / 8 && bytes <= piece_bytes;
}

// NVIDIA's driver pins a buffer's host memory when it makes the buffer. With huge pages that have
// been touched, that is ten times as quick as its own allocation, during which all lanes wait.
Transfers::Slot Transfers::new_slot() {
    Slot slot;
    if (pins_in_place_) {
        slot.data = slot.pages = new_host_memory(piece_bytes);
        std::memset(slot.pages.get(), 0, piece_bytes);
    }
    const cl_mem_flags flags = slot.pages ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR;
    slot.buffer.reset(create_cl("clCreateBuffer", clCreateBuffer, context_, flags, piece_bytes,
                                static_cast<void*>(slot.pages.get())));
    if (!slot.pages) {
        const std::lock_guard lock(mutex_);
        slot.data = map({slot.buffer.get(), 0, piece_bytes}, CL_MAP_READ | CL_MAP_WRITE);
    }
    return slot;
}

Transfers::Slot Transfers::take_slot(size_t spare) {
    std::unique_lock lock(mutex_);
    if (ring_.size() <= spare) {
        lock.unlock();
        return new_slot();
    }
    Slot slot = std::move(ring_.front());
    ring_.pop_front();
    lock.unlock();
    slot.wait();
    return slot;
}

void Transfers::wait_and_release(cl_event event) {
    clWaitForEvents(1, &event);
    clReleaseEvent(event);
}

void Transfers::Slot::wait() {
    const EventHandle before(in_use.release());
    if (cl_event event = before.get()) {
        check_cl(clWaitForEvents(1, &event), "a transfer");
    }
}

void Transfers::upload(const MemorySpan& span, const std::function<void(std::byte*)>& fill) {
    std::unique_lock lock(mutex_);
    bytes_to_device += span.bytes;
    const auto mapped =
        shared_ && span.bytes > 0 ? map(span, CL_MAP_WRITE_INVALIDATE_REGION) : nullptr;
    lock.unlock();
    const auto send = [&](const std::byte* data, cl_bool waits) {
        const auto call = [&](cl_event* event) {
            return clEnqueueWriteBuffer(queue_, span.buffer, waits, span.offset, span.bytes, data,
                                        0, nullptr, event);
        };
        return watch_.enqueue("clEnqueueWriteBuffer", call, waits == CL_FALSE);
    };
    if (span.bytes == 0) {
        fill(pageable(1).get());
    } else if (mapped) {
        fill(mapped.get());
    } else if (worth_pinning(span.bytes)) {
        Slot slot = take_slot(1); // The last one may still be crossing the bus.
        fill(slot.data.get());
        lock.lock();
        slot.in_use.reset(send(slot.data.get(), CL_FALSE).release());
        ring_.push_back(std::move(slot));
        clFlush(queue_);
    } else {
        const auto data = pageable(span.bytes);
        fill(data.get());
        lock.lock();
        send(data.get(), CL_TRUE);
    }
}

std::shared_ptr<std::byte> Transfers::view(const MemorySpan& span) {
    if (!shared_ || span.bytes == 0) {
        return nullptr;
    }
    bytes_from_device += span.bytes;
    return map(span, CL_MAP_READ);
}

void Transfers::write(const MemorySpan& span, const void* data) {
    for (int64_t done = 0; done < span.bytes; done += piece_bytes) {
        const int64_t bytes = std::min(piece_bytes, span.bytes - done);
        upload({span.buffer, span.offset + done, bytes}, [&](std::byte* piece) {
            std::memcpy(piece, static_cast<const std::byte*>(data) + done, bytes);
        });
    }
}

void Transfers::read(const MemorySpan& span, void* data) {
    auto* const to = static_cast<std::byte*>(data);
    const auto fetch = [&](int64_t first, int64_t bytes, void* into, cl_bool waits) {
        const auto call = [&](cl_event* event) {
            return clEnqueueReadBuffer(queue_, span.buffer, waits, span.offset + first, bytes, into,
                                       0, nullptr, event);
        };
        const std::lock_guard lock(mutex_);
        bytes_from_device += bytes;
        return watch_.enqueue("clEnqueueReadBuffer", call, waits == CL_FALSE);
    };
    if (shared_ || span.bytes < piece_bytes / 8) {
        if (span.bytes > 0) {
            fetch(0, span.bytes, to, CL_TRUE);
            const std::lock_guard lock(mutex_);
            check_arrival();
        }
        return;
    }
    // One piece crosses the bus while the one before it is copied out of the ring.
    std::optional<Slot> crossing;
    for (int64_t first = 0; first < span.bytes + piece_bytes; first += piece_bytes) {
        auto before = std::exchange(crossing, std::nullopt);
        if (first < span.bytes) {
            Slot& slot = crossing.emplace(take_slot(0));
            const int64_t bytes = std::min(piece_bytes, span.bytes - first);
            slot.in_use.reset(fetch(first, bytes, slot.data.get(), CL_FALSE).release());
            clFlush(queue_);
        }
        if (const int64_t arrived = first - piece_bytes; before) {
            before->wait();
            std::memcpy(to + arrived, before->data.get(),
                        std::min(piece_bytes, span.bytes - arrived));
            const std::lock_guard lock(mutex_);
            ring_.push_back(std::move(*before));
        }
    }
    const std::lock_guard lock(mutex_);
    check_arrival();
}

void Transfers::read(cl_mem from, std::byte* to, const RowCopy& rows) {
    if (rows.rows == 1) {
        read({from, rows.from.offset, rows.row_bytes}, to + rows.to.offset);
        return;
    }
    bytes_from_device += rows.rows * rows.row_bytes;
    watch_.enqueue("clEnqueueReadBufferRect", [&](cl_event* event) {
        return clEnqueueReadBufferRect(queue_, from, CL_TRUE, origin_of(rows.from).data(),
                                       origin_of(rows.to).data(), extent_of(rows).data(),
                                       rows.from.pitch, 0, rows.to.pitch, 0, to, 0, nullptr, event);
    });
    check_arrival();
}

void Transfers::zero(const MemorySpan& span) {
    const cl_uint pattern = 0;
    if (span.bytes > 0) {
        check_cl(clEnqueueFillBuffer(queue_, span.buffer, &pattern, span.bytes % 4 == 0 ? 4 : 1,
                                     span.offset, span.bytes, 0, nullptr, nullptr),
                 "clEnqueueFillBuffer");
    }
}

void Transfers::copy(cl_mem from, cl_mem to, const RowCopy& rows) {
    if (rows.rows == 1) {
        watch_.enqueue("clEnqueueCopyBuffer", [&](cl_event* event) {
            return clEnqueueCopyBuffer(queue_, from, to, rows.from.offset, rows.to.offset,
                                       rows.row_bytes, 0, nullptr, event);
        });
        return;
    }
    watch_.enqueue("clEnqueueCopyBufferRect", [&](cl_event* event) {
        return clEnqueueCopyBufferRect(queue_, from, to, origin_of(rows.from).data(),
                                       origin_of(rows.to).data(), extent_of(rows).data(),
                                       rows.from.pitch, 0, rows.to.pitch, 0, 0, nullptr, event);
    });
}

} // namespace clweave
