#include "run/guards.hpp"

#include "core/store.hpp"

namespace clweave {
namespace {

constexpr int64_t margin_bytes = 16 << 10;
constexpr char guard_byte = '\xA5';

std::string bytes_in(Lane& lane, const MemorySpan& span) {
    std::string bytes(span.bytes, 0);
    lane.transfers.read(span, bytes.data());
    return bytes;
}

// Each buffer has its own, so that a kernel which copies one margin over another is caught too.
std::string margin_of(cl_mem buffer) {
    const std::string word = digest(cat(reinterpret_cast<uintptr_t>(buffer)));
    std::string margin;
    while (std::ssize(margin) < margin_bytes) {
        margin += word;
    }
    return margin;
}

void check_written(Lane& lane, cl_mem buffer, const ArrayType& type) {
    const auto size = static_cast<size_t>(size_of(type.dtype));
    if (!type.known() || (size < 4 && type.dtype != Dtype::boolean)) {
        return;
    }
    const std::string data = bytes_in(lane, {buffer, 0, type.bytes()});
    const std::string untouched(size, guard_byte);
    for (size_t at = 0; at < data.size(); at += size) {
        if (data.compare(at, size, untouched) == 0) {
            throw failure("a kernel left element ", at / size, " of its result ", type,
                          " unwritten");
        }
    }
}

} // namespace

Memory acquire_guarded(Lane& lane, int64_t bytes) {
    Memory memory = lane.acquire(bytes + margin_bytes);
    check_cl(clEnqueueFillBuffer(lane.queue(), memory.get(), &guard_byte, 1, 0,
                                 bytes + margin_bytes, 0, nullptr, nullptr),
             "clEnqueueFillBuffer");
    lane.transfers.write({memory.get(), bytes, margin_bytes}, margin_of(memory.get()).data());
    return memory;
}

void check_guards(const CommandQueue& queue, const Graph& graph) {
    for (size_t k = 0; k < queue.command.buffers.size(); ++k) {
        const KernelBuffer& buffer = queue.command.buffers[k];
        const std::string margin =
            bytes_in(queue.lane, {queue.buffers[k].get(), buffer.bytes, margin_bytes});
        const bool is_array = buffer.kind == KernelBuffer::array;
        const std::string untouched = margin_of(queue.buffers[k].get());
        if (margin != untouched) {
            const auto last =
                std::mismatch(margin.rbegin(), margin.rend(), untouched.rbegin()).first;
            // An element's last bytes may happen to equal the margin's.
            const int64_t size = is_array ? size_of(graph.arrays[buffer.id].dtype) : 4;
            throw failure("a kernel wrote up to ", ceil_div(margin.rend() - last, size) * size,
                          " bytes past the end of ",
                          is_array ? to_string(graph.arrays[buffer.id])
                                   : cat("a buffer of ", buffer.bytes, " bytes"));
        }
        if (is_array && std::ranges::count(queue.command.writes, buffer.id) != 0) {
            check_written(queue.lane, queue.buffers[k].get(), graph.arrays[buffer.id]);
        }
    }
}

} // namespace clweave
