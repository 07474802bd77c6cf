#include "store/piece_store.hpp"

#include "schedule/regions.hpp"

#include <mutex>

namespace clweave {
namespace {

Region relative(Region region, const Region& to) {
    for (size_t axis = 0; axis < region.start.size(); ++axis) {
        region.start[axis] -= to.start[axis];
    }
    return region;
}

// Calls copy(index in `from`, index in `to`, count) for each run that is contiguous in both.
template <class Copy> void for_common_runs(const Region& from, const Region& to, Copy copy) {
    const Region common = intersection(from, to);
    const Region source = relative(common, from);
    const Region target = relative(common, to);
    const int64_t run =
        common.count() / std::max(run_count(source, from.shape), run_count(target, to.shape));
    for (int64_t done = 0; done < common.count(); done += run) {
        std::array<int64_t, 2> index{};
        std::array<int64_t, 2> stride{1, 1};
        int64_t rest = done;
        for (size_t axis = common.shape.size(); axis-- > 0;) {
            const int64_t at = rest % common.shape[axis];
            rest /= common.shape[axis];
            index[0] += (source.start[axis] + at) * stride[0];
            index[1] += (target.start[axis] + at) * stride[1];
            stride = {stride[0] * from.shape[axis], stride[1] * to.shape[axis]};
        }
        copy(index[0], index[1], run);
    }
}

// Reads a stretch of a file at rising offsets. Short runs close together share a call.
class ReadAhead {
  public:
    ReadAhead(const DataFile& file, int64_t end) : file_(file), end_(end) {}

    void read(int64_t offset, int64_t bytes, std::byte* data) {
        constexpr int64_t near = 8 << 10;
        constexpr int64_t block = 256 << 10;
        const bool is_near = offset - std::exchange(last_, offset) <= near && bytes <= near;
        if (offset + bytes > first_ + std::ssize(buffer_)) {
            if (!is_near) {
                file_.read(offset, bytes, data);
                return;
            }
            buffer_.resize(std::min(block, end_ - offset));
            file_.read(first_ = offset, std::ssize(buffer_), buffer_.data());
        }
        std::memcpy(data, buffer_.data() + (offset - first_), bytes);
    }

  private:
    const DataFile& file_;
    int64_t end_;
    int64_t last_ = INT32_MIN;
    int64_t first_ = 0;
    std::vector<std::byte> buffer_;
};

} // namespace

std::shared_ptr<PieceStore> PieceStore::holding(const HostArray& array) {
    auto store = std::make_shared<PieceStore>(array.type.dtype);
    store->share(Region::whole(array.type.shape), array.data);
    return store;
}

void PieceStore::insert(Stored piece) {
    if (piece.region.count() == 0) {
        return;
    }
    const std::lock_guard lock(mutex_);
    longest_ = std::max(longest_, piece.region.shape.empty() ? 1 : piece.region.shape[axis_]);
    pieces_.emplace(key(piece.region), std::move(piece));
}

void PieceStore::add(const Region& region, const std::byte* data) {
    const int64_t bytes = region.count() * size_of(dtype_);
    std::unique_lock lock(mutex_);
    if (bytes <= room_) {
        room_ -= bytes;
        lock.unlock();
        const HostArray copy = HostArray::allocate({dtype_, region.shape});
        std::memcpy(copy.data.get(), data, bytes);
        share(region, copy.data);
        return;
    }
    spill_ = spill_ ? spill_ : DataFile::temporary();
    const Stored piece{region, nullptr, spill_, std::exchange(spilled_, spilled_ + bytes)};
    lock.unlock();
    piece.file->write(piece.offset, bytes, data);
    insert(piece);
}

void PieceStore::share(const Region& region, std::shared_ptr<std::byte> data) {
    insert({region, std::move(data)});
}

void PieceStore::refer(const Region& region, std::shared_ptr<DataFile> file, int64_t offset) {
    insert({region, nullptr, std::move(file), offset});
}

std::vector<PieceStore::Stored> PieceStore::touching(const Region& region) const {
    const std::shared_lock lock(mutex_);
    if (key(region) < dropped_ && region.count() > 0) {
        throw failure("the stream's row ", key(region), " is needed again after it was dropped; ",
                      "save the stream to a file, and read that");
    }
    const int64_t end = region.shape.empty() ? 1 : region.end(axis_);
    std::vector<Stored> found;
    for (auto at = pieces_.upper_bound(key(region) - longest_);
         at != pieces_.end() && at->first < end; ++at) {
        if (intersection(at->second.region, region).count() > 0) {
            found.push_back(at->second);
        }
    }
    return found;
}

void PieceStore::read(const Region& region, std::byte* data) const {
    const int64_t size = size_of(dtype_);
    const auto pieces = touching(region);
    int64_t covered = 0;
    for (const Stored& piece : pieces) {
        covered += intersection(piece.region, region).count();
    }
    if (covered != region.count()) {
        std::memset(data, 0, region.count() * size);
    }
    for (const Stored& piece : pieces) {
        if (piece.data) {
            for_common_runs(piece.region, region, [&](int64_t from, int64_t to, int64_t count) {
                std::memcpy(data + to * size, piece.data.get() + from * size, count * size);
            });
            continue;
        }
        ReadAhead file(*piece.file, piece.offset + piece.region.count() * size);
        for_common_runs(piece.region, region, [&](int64_t from, int64_t to, int64_t count) {
            file.read(piece.offset + from * size, count * size, data + to * size);
        });
    }
}

std::shared_ptr<std::byte> PieceStore::view(const Region& region) const {
    if (const auto pieces = touching(region); pieces.size() == 1 && pieces[0].data) {
        const Stored& piece = pieces[0];
        if (intersection(piece.region, region) == region &&
            run_count(region, piece.region.shape) == 1) {
            std::byte* first = nullptr;
            for_common_runs(piece.region, region, [&](int64_t from, int64_t, int64_t) {
                first = piece.data.get() + from * size_of(dtype_);
            });
            return {piece.data, first};
        }
    }
    auto data = HostArray::allocate({dtype_, region.shape}).data;
    read(region, data.get());
    return data;
}

int64_t PieceStore::close_gaps() {
    const std::lock_guard lock(mutex_);
    int64_t length = 0;
    for (auto& entry : std::exchange(pieces_, {})) {
        Region& region = entry.second.region;
        region.start[0] = std::exchange(length, length + region.shape[0]);
        pieces_.emplace(key(region), entry.second);
    }
    return length;
}

void PieceStore::clear() {
    const std::lock_guard lock(mutex_);
    pieces_.clear();
}

void PieceStore::drop_before(int64_t row) {
    const std::lock_guard lock(mutex_);
    while (!pieces_.empty() && pieces_.begin()->second.region.end(0) <= row) {
        const Stored piece = pieces_.extract(pieces_.begin()).mapped();
        dropped_ = piece.region.end(0);
        const int64_t bytes = piece.region.count() * size_of(dtype_);
        if (piece.file) {
            piece.file->discard(piece.offset, bytes);
        } else {
            room_ += bytes;
        }
    }
}

} // namespace clweave
