#include "store/stored_array.hpp"

#include <thread>

namespace clweave {
namespace {

void read_local(const StoredPiece& piece, const Region& region, int64_t size, std::byte* data) {
    if (piece.in_file.file) {
        piece.in_file.read(piece.packed(), region, size, data);
        return;
    }
    piece.for_rows(region, size, [&](const RowCopy& rows) {
        if (piece.buffer) {
            piece.buffer->read(data, rows);
        } else {
            copy_rows(piece.data.get(), data, rows);
        }
    });
}

// All the other ranks are asked first, so that they work while this one reads its own pieces.
void read_pieces(const std::vector<StoredPiece>& pieces, const Region& region, int64_t size,
                 std::byte* data) {
    struct Request {
        std::vector<Region> here;
        std::vector<Region> there;
        RemoteArray::Answer answer;
    };
    std::map<const RemoteArray*, Request> requests;
    for (const StoredPiece& piece : pieces) {
        if (piece.remote) {
            Request& own = requests[piece.remote.get()];
            own.here.push_back(intersection(piece.region, region));
            own.there.push_back(shifted(own.here.back(), piece.offset, 1));
        }
    }
    for (auto& [holder, request] : requests) {
        request.answer = holder->request(request.there);
    }
    for (const StoredPiece& piece : pieces) {
        if (!piece.remote) {
            read_local(piece, region, size, data);
        }
    }
    for (const auto& entry : requests) {
        const auto packed = entry.second.answer();
        const std::byte* next = packed.get();
        for (const Region& box : entry.second.here) {
            for_common_rows(box, region, size,
                            [&](const RowCopy& rows) { copy_rows(next, data, rows); });
            next += box.count() * size;
        }
    }
}

} // namespace

void StoredPiece::move(size_t axis, int64_t by) {
    region.start[axis] += by;
    if (outer) {
        outer->start[axis] += by;
    }
    if (!offset.empty()) {
        offset[axis] -= by;
    }
}

int64_t covered_by(const std::vector<StoredPiece>& pieces, const Region& region) {
    int64_t count = 0;
    for (const StoredPiece& piece : pieces) {
        count += intersection(piece.region, region).count();
    }
    return count;
}

// Freeing a large file's pages takes seconds, so the files are closed at the same time.
StoredArray::~StoredArray() {
    pieces_.clear();
    fetched_.clear();
    std::vector<std::jthread> closing;
    for (FilePiece& end : idle_spills_) {
        if (end.offset > 8 * host_piece_bytes) {
            closing.emplace_back([file = std::move(end.file)]() mutable { file.reset(); });
        }
    }
}

void StoredArray::insert(StoredPiece piece) {
    if (piece.region.count() == 0) {
        return;
    }
    const std::lock_guard lock(mutex_);
    longest_ =
        std::max(longest_, piece.region.shape.empty() ? 1 : piece.region.shape[layout_.axis]);
    pieces_.emplace(key(piece.region), std::move(piece));
}

StoredPiece StoredArray::on_the_host(const Region& region, const std::byte* data,
                                     std::shared_ptr<std::byte> owner) {
    const int64_t bytes = region.count() * size_of(type_.dtype);
    std::unique_lock lock(mutex_);
    if (in_memory_ + bytes <= layout_.most_in_memory) {
        in_memory_ += bytes;
        lock.unlock();
        if (!owner) {
            owner = HostArray::allocate({type_.dtype, region.shape}).data;
            std::memcpy(owner.get(), data, bytes);
        }
        return {region, std::move(owner)};
    }
    if (idle_spills_.empty()) {
        idle_spills_.push_back({DataFile::temporary(), 0, layout_.grain});
    }
    const FilePiece place = std::move(idle_spills_.back());
    idle_spills_.pop_back();
    lock.unlock();
    place.write(region, size_of(type_.dtype), data);
    lock.lock();
    idle_spills_.push_back({place.file, place.offset + bytes, place.grain});
    return {region, nullptr, nullptr, place};
}

void StoredArray::add(const Region& region, const std::byte* data, size_t maker) {
    if (region.count() > 0) {
        StoredPiece piece = on_the_host(region, data);
        piece.maker = maker;
        insert(std::move(piece));
    }
}

void StoredArray::add(const Region& region, std::shared_ptr<std::byte> data) {
    if (const std::byte* first = data.get(); region.count() > 0) {
        insert(on_the_host(region, first, std::move(data)));
    }
}

void StoredArray::share(const StoredArray& other, const Region& box, size_t axis, int64_t by) {
    for (StoredPiece& piece : other.touching(box)) {
        piece.narrow(box);
        piece.move(axis, by);
        insert(std::move(piece));
    }
}

// A piece that is on no device here is copied, so that many small arrays do not each keep a file
// open.
void StoredArray::append(const StoredArray& other, int64_t at) {
    const std::shared_lock lock(other.mutex_);
    for (const auto& entry : other.pieces_) {
        StoredPiece piece = entry.second;
        if (piece.in_file.file || piece.remote) {
            piece.data = HostArray::allocate({type_.dtype, piece.region.shape}).data;
            read_pieces({entry.second}, piece.region, size_of(type_.dtype), piece.data.get());
        }
        piece.move(0, at);
        if (piece.buffer) {
            insert(std::move(piece));
        } else {
            add(piece.region, piece.data.get());
        }
    }
}

void StoredArray::cache(std::shared_ptr<const DeviceBuffer> whole) {
    const std::lock_guard lock(mutex_);
    caches_.emplace(whole->device(), std::move(whole));
}

std::vector<StoredPiece> StoredArray::touching(const Region& region) const {
    const std::shared_lock lock(mutex_);
    const int64_t end = region.shape.empty() ? 1 : region.end(layout_.axis);
    std::vector<StoredPiece> found;
    for (auto at = pieces_.upper_bound(key(region) - longest_);
         at != pieces_.end() && at->first < end; ++at) {
        const StoredPiece& piece = at->second;
        const Region common = intersection(piece.region, region);
        if (common.count() > 0 && !piece.within) {
            found.push_back(piece);
        } else if (common.count() > 0) {
            const Region there = shifted(common, piece.offset, 1);
            for (StoredPiece& inner : piece.within->touching(there)) {
                inner.narrow(there);
                for (size_t axis = 0; axis < piece.offset.size(); ++axis) {
                    inner.move(axis, -piece.offset[axis]);
                }
                found.push_back(std::move(inner));
            }
        }
    }
    return found;
}

void StoredArray::read(const Region& region, std::byte* data) const {
    if (source) {
        source->open()->read(region, data);
        return;
    }
    const int64_t size = size_of(type_.dtype);
    const auto pieces = touching(region);
    if (covered_by(pieces, region) != region.count()) {
        std::memset(data, 0, region.count() * size);
    }
    read_pieces(pieces, region, size, data);
}

void StoredArray::read_and_keep(const Region& region, std::byte* data) {
    const std::pair name(region.start, region.shape);
    if (std::shared_lock lock(mutex_); fetched_.contains(name)) {
        const StoredPiece piece = fetched_.at(name);
        lock.unlock();
        read_local(piece, region, size_of(type_.dtype), data);
        return;
    }
    read(region, data);
    if (std::ranges::any_of(touching(region),
                            [](const auto& own) { return own.remote != nullptr; })) {
        StoredPiece piece = on_the_host(region, data);
        const std::lock_guard lock(mutex_);
        fetched_.emplace(name, std::move(piece));
    }
}

bool StoredArray::count_loads(double elements) {
    const std::lock_guard lock(mutex_);
    loaded_ += elements;
    return type_.known() && loaded_ > passes_worth_keeping * static_cast<double>(type_.count());
}

std::vector<StoredPiece> StoredArray::outline() const {
    std::vector<StoredPiece> boxes;
    std::shared_lock lock(mutex_);
    for (const auto& [start, piece] : pieces_) {
        boxes.push_back({.region = piece.region,
                         .remote = piece.remote,
                         .offset = piece.offset,
                         .maker = piece.maker});
    }
    lock.unlock();
    join_boxes(boxes, [](const StoredPiece& box) {
        return std::tuple(box.maker, box.remote ? box.remote->id : 0, box.offset);
    });
    return boxes;
}

std::shared_ptr<std::byte> StoredArray::view(const Region& region, HostPool* pool) const {
    if (const auto pieces = touching(region); pieces.size() == 1 && pieces[0].data) {
        const StoredPiece& piece = pieces[0];
        if (intersection(piece.region, region) == region &&
            file_reads(region.shape, piece.packed().shape, type_.dtype).runs == 1) {
            std::byte* first = nullptr;
            piece.for_rows(region, size_of(type_.dtype), [&](const RowCopy& rows) {
                first = piece.data.get() + rows.from.offset;
            });
            return {piece.data, first};
        }
    }
    const ArrayType type{type_.dtype, region.shape};
    auto data = pool != nullptr ? pool->acquire(type.bytes()) : HostArray::allocate(type).data;
    read(region, data.get());
    return data;
}

std::shared_ptr<std::byte> StoredArray::view_reshaped(const Shape& shape, const Region& region,
                                                      HostPool& pool) const {
    if (shape == type_.shape) {
        return view(region, &pool);
    }
    auto data = pool.acquire(region.count() * size_of(type_.dtype));
    std::byte* next = data.get();
    for_each_run(region, shape, [&](int64_t first, int64_t /*done*/, int64_t count) {
        for (const Region& box : boxes_of_run(type_.shape, first, count)) {
            read(box, std::exchange(next, next + box.count() * size_of(type_.dtype)));
        }
    });
    return data;
}

std::vector<StoredPiece> StoredArray::pieces_on(const Context* device, const Region& region) const {
    if (const std::shared_lock lock(mutex_); caches_.contains(device)) {
        return {{Region::whole(type_.shape), nullptr, caches_.at(device)}};
    }
    auto pieces = touching(region);
    const size_t elsewhere = std::erase_if(pieces, [&](const StoredPiece& piece) {
        return !piece.buffer || piece.buffer->device() != device;
    });
    const bool is_covered =
        layout_.may_have_gaps ? elsewhere == 0 : covered_by(pieces, region) == region.count();
    return is_covered ? pieces : std::vector<StoredPiece>();
}

bool StoredArray::has(bool (*is_such)(const StoredPiece&)) const {
    const std::shared_lock lock(mutex_);
    return std::ranges::any_of(pieces_, [&](const auto& entry) { return is_such(entry.second); });
}

bool StoredArray::uses_a_device() const {
    return has([](const StoredPiece& piece) { return piece.buffer != nullptr; });
}

bool StoredArray::uses_another_rank() const {
    return has([](const StoredPiece& piece) { return piece.remote != nullptr; });
}

bool StoredArray::uses_a_file() const {
    return has([](const StoredPiece& piece) { return piece.in_file.file != nullptr; });
}

// Lanes go on reading and adding pieces meanwhile, so each piece changes places in one step.
bool StoredArray::evict(const std::function<bool(const Context*)>& picks) {
    const std::lock_guard one_at_a_time(evicting_);
    std::unique_lock lock(mutex_);
    bool moved = std::erase_if(caches_, [&](const auto& entry) { return picks(entry.first); }) > 0;
    std::vector<decltype(pieces_)::iterator> chosen;
    for (auto at = pieces_.begin(); at != pieces_.end(); ++at) {
        if (at->second.buffer && picks(at->second.buffer->device())) {
            chosen.push_back(at);
        }
    }
    for (const auto& at : chosen) {
        const Region region = at->second.region;
        const size_t maker = at->second.maker;
        lock.unlock();
        std::vector<StoredPiece> parts;
        const Grid grid = contiguous_regions(region.shape, host_piece_bytes / size_of(type_.dtype));
        for (int64_t k = 0; k < grid.size(); ++k) {
            const Region part = shifted(grid[k], region.start, 1);
            parts.push_back(on_the_host(part, view(part).get()));
            parts.back().maker = maker;
        }
        lock.lock();
        pieces_.erase(at);
        for (StoredPiece& part : parts) {
            pieces_.emplace(key(part.region), std::move(part));
        }
        moved = true;
    }
    return moved;
}

void StoredArray::close_gaps() {
    const std::scoped_lock lock(evicting_, mutex_);
    int64_t length = 0;
    for (auto& entry : std::exchange(pieces_, {})) {
        const Region& region = entry.second.region;
        entry.second.move(0, std::exchange(length, length + region.shape[0]) - region.start[0]);
        pieces_.emplace(key(region), entry.second);
    }
    type_.shape[0] = length;
}

void StoredArray::clear() {
    const std::scoped_lock lock(evicting_, mutex_);
    pieces_.clear();
    fetched_.clear();
    caches_.clear();
}

void StoredArray::drop_before(int64_t row) {
    const std::scoped_lock lock(evicting_, mutex_);
    while (!pieces_.empty() && pieces_.begin()->second.region.end(layout_.axis) <= row) {
        const StoredPiece piece = pieces_.extract(pieces_.begin()).mapped();
        if (piece.outer || piece.buffer || piece.remote) {
            continue; // This array did not count it.
        }
        const int64_t bytes = piece.region.count() * size_of(type_.dtype);
        if (piece.in_file.file) {
            piece.in_file.file->discard(piece.in_file.offset, bytes);
        } else {
            in_memory_ -= bytes;
        }
    }
}

} // namespace clweave
