#include "store/stored_array.hpp"

namespace clweave {

int64_t covered_by(const std::vector<StoredPiece>& pieces, const Region& region) {
    int64_t count = 0;
    for (const StoredPiece& piece : pieces) {
        count += intersection(piece.region, region).count();
    }
    return count;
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
    spill_ = spill_ ? spill_ : DataFile::temporary();
    const FilePiece place{spill_, std::exchange(spilled_, spilled_ + bytes), layout_.grain};
    lock.unlock();
    place.write(region, size_of(type_.dtype), data);
    return {region, nullptr, nullptr, place};
}

void StoredArray::add(const Region& region, const std::byte* data) {
    if (region.count() > 0) {
        insert(on_the_host(region, data));
    }
}

void StoredArray::add(const Region& region, std::shared_ptr<std::byte> data) {
    if (const std::byte* first = data.get(); region.count() > 0) {
        insert(on_the_host(region, first, std::move(data)));
    }
}

void StoredArray::share(const StoredArray& other, const Region& box, size_t axis, int64_t by) {
    for (StoredPiece& piece : other.touching(box)) {
        piece.outer = Region(piece.packed());
        piece.outer->start[axis] += by;
        piece.region = intersection(piece.region, box);
        piece.region.start[axis] += by;
        insert(std::move(piece));
    }
}

// A piece in memory or in a file is copied, so that many small arrays do not each keep a file open.
void StoredArray::append(const StoredArray& other, int64_t at) {
    const std::shared_lock lock(other.mutex_);
    for (const auto& entry : other.pieces_) {
        StoredPiece piece = entry.second;
        if (piece.in_file.file) {
            piece.data = HostArray::allocate({type_.dtype, piece.region.shape}).data;
            piece.in_file.read(piece.region, piece.region, size_of(type_.dtype), piece.data.get());
        }
        piece.region.start[0] += at;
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
        if (intersection(at->second.region, region).count() > 0) {
            found.push_back(at->second);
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
    for (const StoredPiece& piece : pieces) {
        if (piece.in_file.file) {
            piece.in_file.read(piece.packed(), region, size, data);
            continue;
        }
        piece.for_rows(region, size, [&](const RowCopy& rows) {
            if (piece.buffer) {
                piece.buffer->read(data, rows);
            } else {
                copy_rows(piece.data.get(), data, rows);
            }
        });
    }
}

std::shared_ptr<std::byte> StoredArray::view(const Region& region) const {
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
    auto data = HostArray::allocate({type_.dtype, region.shape}).data;
    read(region, data.get());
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

bool StoredArray::uses_a_device() const {
    const std::shared_lock lock(mutex_);
    return std::ranges::any_of(pieces_,
                               [](const auto& entry) { return entry.second.buffer != nullptr; });
}

bool StoredArray::uses_a_file() const {
    const std::shared_lock lock(mutex_);
    return std::ranges::any_of(
        pieces_, [](const auto& entry) { return entry.second.in_file.file != nullptr; });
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
        lock.unlock();
        std::vector<StoredPiece> parts;
        const Grid grid = contiguous_regions(region.shape, host_piece_bytes / size_of(type_.dtype));
        for (int64_t k = 0; k < grid.size(); ++k) {
            const Region part = shifted(grid[k], region.start, 1);
            parts.push_back(on_the_host(part, view(part).get()));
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
        Region& region = entry.second.region;
        region.start[0] = std::exchange(length, length + region.shape[0]);
        pieces_.emplace(key(region), entry.second);
    }
    type_.shape[0] = length;
}

void StoredArray::clear() {
    const std::scoped_lock lock(evicting_, mutex_);
    pieces_.clear();
    caches_.clear();
}

void StoredArray::drop_before(int64_t row) {
    const std::scoped_lock lock(evicting_, mutex_);
    while (!pieces_.empty() && pieces_.begin()->second.region.end(layout_.axis) <= row) {
        const StoredPiece piece = pieces_.extract(pieces_.begin()).mapped();
        if (piece.outer || piece.buffer) {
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
