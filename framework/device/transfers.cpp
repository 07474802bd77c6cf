#include "device/transfers.hpp"

#include <cstring>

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

Transfers::Transfers(cl_context context, cl_command_queue queue, bool shares_host_memory,
                     CommandWatch& watch)
    : context_(context), queue_(queue), shared_(shares_host_memory), watch_(watch) {}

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

Transfers::Slot& Transfers::next_slot() {
    Slot& slot = ring_.at(turn_++ % ring_.size());
    if (!slot.data) {
        slot.buffer.reset(create_cl("clCreateBuffer", clCreateBuffer, context_,
                                    cl_mem_flags{CL_MEM_ALLOC_HOST_PTR}, piece_bytes, nullptr));
        slot.data = map({slot.buffer.get(), 0, piece_bytes}, CL_MAP_READ | CL_MAP_WRITE);
    }
    const EventHandle before = std::move(slot.in_use);
    if (cl_event event = before.get()) {
        check_cl(clWaitForEvents(1, &event), "a transfer");
    }
    return slot;
}

void Transfers::upload(const MemorySpan& span, const std::function<void(std::byte*)>& fill) {
    bytes_to_device += span.bytes;
    const auto send = [&](const std::byte* data, cl_bool waits) {
        const auto call = [&](cl_event* event) {
            return clEnqueueWriteBuffer(queue_, span.buffer, waits, span.offset, span.bytes, data,
                                        0, nullptr, event);
        };
        return watch_.enqueue("clEnqueueWriteBuffer", call, waits == CL_FALSE);
    };
    if (span.bytes == 0) {
        fill(pageable(1).get());
    } else if (shared_) {
        fill(map(span, CL_MAP_WRITE_INVALIDATE_REGION).get());
    } else if (worth_pinning(span.bytes)) {
        Slot& slot = next_slot();
        fill(slot.data.get());
        slot.in_use = send(slot.data.get(), CL_FALSE);
        clFlush(queue_);
    } else {
        const auto data = pageable(span.bytes);
        fill(data.get());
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
    bytes_from_device += span.bytes;
    auto* const to = static_cast<std::byte*>(data);
    const auto fetch = [&](int64_t first, int64_t bytes, void* into, cl_bool waits) {
        const auto call = [&](cl_event* event) {
            return clEnqueueReadBuffer(queue_, span.buffer, waits, span.offset + first, bytes, into,
                                       0, nullptr, event);
        };
        return watch_.enqueue("clEnqueueReadBuffer", call, waits == CL_FALSE);
    };
    if (shared_ || span.bytes < piece_bytes / 8) {
        if (span.bytes > 0) {
            fetch(0, span.bytes, to, CL_TRUE);
            check_arrival();
        }
        return;
    }
    // One piece crosses the bus while the one before it is copied out of the ring.
    for (int64_t first = 0; first < span.bytes + 2 * piece_bytes; first += piece_bytes) {
        Slot& slot = next_slot();
        if (const int64_t arrived = first - 2 * piece_bytes; arrived >= 0) {
            std::memcpy(to + arrived, slot.data.get(), std::min(piece_bytes, span.bytes - arrived));
        }
        if (first < span.bytes) {
            slot.in_use =
                fetch(first, std::min(piece_bytes, span.bytes - first), slot.data.get(), CL_FALSE);
            clFlush(queue_);
        }
    }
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
