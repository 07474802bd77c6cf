#include "device/buffer_pool.hpp"

#include "core/system.hpp"

#include <cstdlib>

namespace clweave {
namespace {

constexpr int64_t granule = 256;

template <class... Parts> Error no_memory(const Parts&... parts) {
    return failure(parts...).caused_by(Error::Cause::memory);
}

MemoryHandle allocate_huge_pages(cl_context context, size_t bytes) {
    const size_t whole_pages = (bytes + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
    void* pages = std::aligned_alloc(huge_page_bytes, whole_pages);
    if (pages == nullptr) {
        throw no_memory("the host has no ", byte_text(static_cast<int64_t>(bytes)), " to spare");
    }
    prefer_huge_pages(pages, whole_pages);
    cl_int code = CL_SUCCESS;
    MemoryHandle buffer(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, pages, &code));
    if (code == CL_SUCCESS) {
        code = clSetMemObjectDestructorCallback(
            buffer.get(), [](cl_mem, void* memory) { std::free(memory); }, pages);
    }
    if (code != CL_SUCCESS) {
        buffer.reset();
        std::free(pages);
    }
    check_cl(code, "clCreateBuffer");
    return buffer;
}

} // namespace

BufferPool::BufferPool(cl_context context, const DeviceInfo& device)
    : context_(context), cap_(device.limits.memory_bytes), largest_(device.limits.max_buffer_bytes),
      on_host_(device.shares_host_memory) {}

int64_t BufferPool::rounded(int64_t bytes) {
    return std::max((bytes + granule - 1) / granule * granule, granule);
}

Memory BufferPool::acquire(int64_t bytes, cl_command_queue queue) {
    if (bytes > largest_) {
        throw no_memory("a buffer of ", byte_text(bytes), " exceeds the device's limit of ",
                        byte_text(largest_));
    }
    bytes = rounded(bytes);
    const std::lock_guard lock(mutex_);
    // A larger buffer wastes its excess, which only a pool far from its cap can afford.
    const Key most(queue, held_ > cap_ / 4 ? bytes : 2 * bytes);
    if (const auto fit = idle_.lower_bound({queue, bytes});
        fit != idle_.end() && fit->first <= most) {
        auto taken = take(fit);
        peak_ = std::max(peak_, held_ - unused_bytes_);
        return lease(std::move(taken.mapped()), taken.key());
    }
    make_room(bytes);
    Memory memory = lease(allocate(bytes), {queue, bytes});
    held_ += bytes;
    peak_ = std::max(peak_, held_ - unused_bytes_);
    return memory;
}

int64_t BufferPool::peak_bytes() const {
    const std::lock_guard lock(mutex_);
    return peak_;
}

void BufferPool::reset_peak() {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, buffer] : idle_) {
        unused_bytes_ += unused_.insert(buffer.get()).second ? key.second : 0;
    }
    peak_ = held_ - unused_bytes_;
}

BufferPool::Idle::node_type BufferPool::take(Idle::iterator idle) {
    unused_bytes_ -= unused_.erase(idle->second.get()) != 0 ? idle->first.second : 0;
    return idle_.extract(idle);
}

void BufferPool::trim() {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) {
        held_ -= take(idle_.begin()).key().second;
    }
}

int64_t BufferPool::free_bytes() const {
    const std::lock_guard lock(mutex_);
    int64_t bytes = cap_ - held_;
    for (const auto& idle : idle_) {
        bytes += idle.first.second;
    }
    return bytes;
}

void BufferPool::make_room(int64_t bytes) {
    // Chunks of ever new sizes would otherwise leave idle buffers up to the cap.
    constexpr size_t most_idle = 256;
    while ((held_ + bytes > cap_ || idle_.size() > most_idle) && !idle_.empty()) {
        held_ -= take(std::prev(idle_.end())).key().second;
    }
    if (held_ + bytes > cap_) {
        throw no_memory("needs ", byte_text(bytes), " more device memory, with ", byte_text(held_),
                        " in use and a cap of ", byte_text(cap_));
    }
}

MemoryHandle BufferPool::allocate(int64_t bytes) const {
    const auto size = static_cast<size_t>(bytes);
    if (on_host_ && size >= huge_page_bytes) {
        return allocate_huge_pages(context_, size);
    }
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (on_host_ ? CL_MEM_ALLOC_HOST_PTR : 0);
    return MemoryHandle(
        create_cl("clCreateBuffer", clCreateBuffer, context_, flags, size, nullptr));
}

Memory BufferPool::lease(MemoryHandle buffer, Key key) {
    return {buffer.release(), [this, key](cl_mem returned) {
                const std::lock_guard lock(mutex_);
                idle_.emplace(key, returned);
            }};
}

} // namespace clweave
