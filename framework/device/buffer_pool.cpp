#include "device/buffer_pool.hpp"

#include "core/system.hpp"

#include <cstdlib>

#include <sys/mman.h>

namespace clweave {
namespace {

constexpr int64_t granule = 256;
constexpr size_t huge_page = 2 << 20;

// Faulting a large buffer in by 4 KiB pages costs more than most kernels that then run on it.
MemoryHandle allocate_huge_pages(cl_context context, size_t bytes) {
    const size_t whole_pages = (bytes + huge_page - 1) / huge_page * huge_page;
    void* pages = std::aligned_alloc(huge_page, whole_pages);
    if (pages == nullptr) {
        throw failure("the host has no ", byte_text(static_cast<int64_t>(bytes)), " to spare");
    }
    madvise(pages, whole_pages, MADV_HUGEPAGE);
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

Memory BufferPool::acquire(int64_t bytes) {
    if (bytes > largest_) {
        throw failure("a buffer of ", byte_text(bytes), " exceeds the device's limit of ",
                      byte_text(largest_));
    }
    bytes = rounded(bytes);
    // A larger buffer wastes its excess, which only a pool far from its cap can afford.
    const int64_t most = held_ > cap_ / 4 ? bytes : 2 * bytes;
    if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end() && fit->first <= most) {
        auto taken = idle_.extract(fit);
        return lease(std::move(taken.mapped()), taken.key());
    }
    make_room(bytes);
    Memory memory = lease(allocate(bytes), bytes);
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    return memory;
}

int64_t BufferPool::free_bytes() const {
    int64_t bytes = cap_ - held_;
    for (const auto& idle : idle_) {
        bytes += idle.first;
    }
    return bytes;
}

void BufferPool::make_room(int64_t bytes) {
    while (held_ + bytes > cap_ && !idle_.empty()) {
        held_ -= idle_.extract(std::prev(idle_.end())).key();
    }
    if (held_ + bytes > cap_) {
        throw failure("needs ", byte_text(bytes), " more device memory, with ", byte_text(held_),
                      " in use and a cap of ", byte_text(cap_));
    }
}

MemoryHandle BufferPool::allocate(int64_t bytes) const {
    const auto size = static_cast<size_t>(bytes);
    if (on_host_ && size >= huge_page) {
        return allocate_huge_pages(context_, size);
    }
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (on_host_ ? CL_MEM_ALLOC_HOST_PTR : 0);
    return MemoryHandle(
        create_cl("clCreateBuffer", clCreateBuffer, context_, flags, size, nullptr));
}

Memory BufferPool::lease(MemoryHandle buffer, int64_t bytes) {
    return {buffer.release(), [this, bytes](cl_mem returned) { idle_.emplace(bytes, returned); }};
}

} // namespace clweave
