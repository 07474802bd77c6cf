// Getting a chunk's inputs onto the device, and its results to where they should lie.
#include "run/executor.hpp"

#include "core/system.hpp"

namespace clweave {
namespace {

// One core fills or empties pinned memory far more slowly than the bus does. The chunks of a cut
// job run side by side, and a large transfer of an uncut job gets threads of its own.
int64_t threads_for(const Task& task, int64_t bytes) {
    return std::clamp<int64_t>(bytes / (8 * Transfers::piece_bytes), 1, task.region ? 1 : 4);
}

} // namespace

void Executor::load_all(Call& call) {
    for_commands({Command::upload}, [&](size_t number) {
        const double start = now_ms();
        const Node& node = plan_.graph.nodes[plan_.commands[number].root];
        const ArrayId id = node.outputs[0];
        if (id >= call.chunk.arrays.size()) {
            throw failure("an expansion adds a source once the limits of the device are lowered");
        }
        const ChunkArray& array = call.chunk.arrays[id];
        const int64_t bytes = plan_.allocated[id].bytes();
        const int64_t before = lane_.transfers.bytes_to_device;
        buffers_[id] = array.is_needed ? load(call, array, bytes) : acquire(bytes);
        if (lane_.transfers.bytes_to_device > before && !call.lane_name.empty()) {
            note(call, "upload", "upload " + node.origin->title(), start);
        }
    });
}

// A piece that is the region and lies on this device is read where it is.
Memory Executor::load(Call& call, const ChunkArray& array, int64_t bytes) {
    StoredArray& stored = *call.inputs.arrays.at(array.whole);
    const auto pieces = stored.pieces_on(&context_, array.region);
    borrowed_.insert(borrowed_.end(), pieces.begin(), pieces.end());
    if (pieces.size() == 1 && pieces[0].region == array.region &&
        pieces[0].packed() == array.region) {
        return pieces[0].buffer->memory();
    }
    Memory memory = acquire(bytes);
    if (!pieces.empty() && covered_by(pieces, array.region) < array.region.count()) {
        lane_.transfers.zero({memory.get(), 0, bytes});
    }
    for (const StoredPiece& piece : pieces) {
        piece.for_rows(array.region, size_of(stored.type().dtype), [&](const RowCopy& rows) {
            lane_.transfers.copy(piece.buffer->memory().get(), memory.get(), rows);
        });
    }
    if (pieces.empty()) {
        upload(call, array, memory.get());
    }
    if (call.task.caches_loads && array.region.shape == stored.type().shape) {
        if (auto buffer = call.inputs.directory->admit(context_, memory, bytes, call.task.room)) {
            call.to_cache.emplace_back(&stored, std::move(buffer));
        }
    }
    return memory;
}

void Executor::upload(const Call& call, const ChunkArray& array, cl_mem buffer) {
    StoredArray& from = *call.inputs.arrays.at(array.whole);
    const auto source = from.source ? from.source->open() : nullptr;
    const int32_t access = source ? source->access : CLW_ACCESS_ANY;
    const int64_t size = size_of(from.type().dtype);
    const Region& region = array.region;
    const Grid grid = contiguous_regions(
        region.shape, access == CLW_ACCESS_WHOLE ? INT64_MAX : Transfers::piece_bytes / size);
    const int64_t threads =
        access == CLW_ACCESS_ANY ? threads_for(call.task, region.count() * size) : 1;
    const auto upload_share = [&](size_t thread) {
        const auto own = thread > 0 && source ? from.source->open() : source;
        const auto share = static_cast<int64_t>(thread);
        for (int64_t k = grid.size() * share / threads; k < grid.size() * (share + 1) / threads;
             ++k) {
            const Region part = grid[k];
            const Region piece = shifted(part, region.start, 1);
            const MemorySpan span{buffer, flat_index(part.start, region.shape) * size,
                                  piece.count() * size};
            lane_.transfers.upload(span, [&](std::byte* data) {
                if (own) {
                    own->read(piece, data);
                } else if (call.task.rereads.contains(array.whole)) {
                    from.read_and_keep(piece, data);
                } else {
                    from.read(piece, data);
                }
            });
        }
    };
    parallel_for(threads, upload_share);
}

Memory Executor::memory_for(const Call& call, ArrayId array) {
    const int64_t bytes = plan_.allocated[array].bytes();
    if (call.inputs.directory && !call.task.region && array < call.chunk.arrays.size()) {
        const ArrayId whole = call.chunk.arrays[array].whole;
        if (Memory reserved = call.inputs.directory->take_reserved(whole, &context_, bytes)) {
            return reserved;
        }
    }
    return acquire(bytes);
}

// A result of unknown length has a buffer for its bound. Where many chunks would each keep one of
// those, the result moves to a buffer of its own size.
std::shared_ptr<const DeviceBuffer> Executor::keep(const Call& call, ArrayId array, int64_t bytes) {
    Directory& directory = *call.inputs.directory;
    const Memory& memory = buffers_.at(array);
    const int64_t allocated = plan_.allocated[array].bytes();
    if (bytes >= allocated || !call.task.region) {
        const int64_t moved = lane_.transfers.bytes_from_device;
        auto view = call.task.is_shared ? lane_.transfers.view({memory.get(), 0, bytes}) : nullptr;
        lane_.transfers.bytes_from_device = moved; // They count once they are read.
        return directory.admit(context_, memory, std::max(bytes, allocated), call.task.room,
                               std::move(view));
    }
    if (directory.bytes_on(&context_) + bytes > call.task.room ||
        context_.pool.free_bytes() < BufferPool::rounded(bytes)) {
        return nullptr;
    }
    const Memory own = lane_.acquire(bytes);
    lane_.transfers.copy(memory.get(), own.get(), {1, bytes});
    lane_.finish();
    return directory.admit(context_, own, bytes, call.task.room);
}

ResultPiece Executor::result(Call& call, ArrayId array) {
    const ChunkArray& own = call.chunk.arrays[array];
    ArrayType type = plan_.graph.arrays[array];
    if (!type.known()) {
        type.shape[0] = call.lengths[array];
        if (type.shape[0] < 0 || type.shape[0] > type.bound || !type.known()) {
            throw failure("a kernel gave the length ", type.shape[0], " for ",
                          plan_.graph.arrays[array], ", whose bound is ", type.bound);
        }
    } else if (call.task.steps.stacked.contains(own.whole)) {
        type.shape[0] = call.task.steps.count;
    }
    ResultPiece piece{own.whole, {own.region.start, type.shape}};
    if (call.task.may_stay.contains(own.whole) && type.count() > 0) {
        piece.buffer = keep(call, array, type.bytes());
    }
    if (piece.buffer && !call.task.fetched.contains(own.whole)) {
        return piece;
    }
    const Memory memory = buffers_.at(array);
    const MemorySpan span{memory.get(), 0, type.bytes()};
    if (auto view = lane_.transfers.view(span)) {
        // The buffer is unmapped before its lease ends.
        const auto both = std::make_shared<std::pair<Memory, decltype(view)>>(memory, view);
        piece.data = {both, view.get()};
    } else {
        piece.data = call.task.region ? call.inputs.directory->host_pool.acquire(type.bytes())
                                      : HostArray::allocate(type).data;
        const int64_t threads = threads_for(call.task, span.bytes);
        const int64_t share = ceil_div(ceil_div(span.bytes, threads), Transfers::piece_bytes) *
                              Transfers::piece_bytes;
        parallel_for(threads, [&](size_t thread) {
            const int64_t first = share * static_cast<int64_t>(thread);
            lane_.transfers.read({span.buffer, first, std::min(share, span.bytes - first)},
                                 piece.data.get() + first);
        });
    }
    return piece;
}

} // namespace clweave
