// An array as the pieces that chunks gave, wherever each lies.
#pragma once

#include "core/host_memory.hpp"
#include "schedule/homes.hpp"
#include "store/boxes.hpp"
#include "store/device_buffer.hpp"
#include "store/file_piece.hpp"
#include "store/remote_array.hpp"
#include "store/source.hpp"

#include <shared_mutex>

namespace clweave {

class StoredArray;

/// A box of an array. It is packed in the host's memory, on a device or in a file, or else it is a
/// box of another array: one on another rank, or one `within` this process.
struct StoredPiece {
    Region region;
    std::shared_ptr<std::byte> data;
    std::shared_ptr<const DeviceBuffer> buffer;
    FilePiece in_file;
    /// Of a piece that shares another's memory: the box that the memory holds, around `region`.
    std::optional<Region> outer;
    std::shared_ptr<const RemoteArray> remote;
    std::shared_ptr<const StoredArray> within;
    Shape offset; ///< added to a position, it gives that in the other array
    size_t maker = no_worker;

    /// Gives the same data another place in its array.
    void move(size_t axis, int64_t by);

    /// Keeps only what lies in the box.
    void narrow(const Region& box) {
        outer = Region(packed());
        region = intersection(region, box);
    }

    [[nodiscard]] const Region& packed() const { return outer ? *outer : region; }

    /// The copies that bring what the piece has of `wanted` into that region, packed.
    void for_rows(const Region& wanted, int64_t element_bytes,
                  const std::function<void(const RowCopy&)>& copy) const {
        for_common_rows(packed(), wanted, element_bytes, copy, &region);
    }
};

/// How many of the region's elements the pieces have.
int64_t covered_by(const std::vector<StoredPiece>& pieces, const Region& region);

struct StoredLayout {
    size_t axis = 0;                  ///< pieces are looked up by where they start on this axis
    Shape grain;                      ///< of the pieces that go to a file; see FilePiece
    int64_t most_in_memory = 8 << 20; ///< bytes that `add` keeps before it turns to a file
    bool may_have_gaps = false;       ///< which a device then fills with zeros itself
};

/// The array is either a source, or its pieces. Thread-safe.
class StoredArray {
  public:
    StoredArray(ArrayType type, StoredLayout layout)
        : type_(std::move(type)), layout_(std::move(layout)) {}
    StoredArray(const StoredArray&) = delete;
    StoredArray& operator=(const StoredArray&) = delete;
    ~StoredArray();

    /// A length is unknown until `close_gaps` or `set_shape`.
    [[nodiscard]] const ArrayType& type() const { return type_; }

    [[nodiscard]] const StoredLayout& layout() const { return layout_; }

    /// Copies the data to the host's memory or to a file.
    void add(const Region& region, const std::byte* data, size_t maker = no_worker);

    /// The same, but keeps the caller's memory in place of a copy.
    void add(const Region& region, std::shared_ptr<std::byte> data);

    void insert(StoredPiece piece);

    /// Shares the memory of a box of another array, moved by so much along an axis.
    void share(const StoredArray& other, const Region& box, size_t axis, int64_t by);

    /// Takes over another array's pieces, so many places further along the first axis.
    void append(const StoredArray& other, int64_t at);

    /// Remembers that a device has all of the array, until that device's pieces are evicted.
    void cache(std::shared_ptr<const DeviceBuffer> whole);

    /// Elements that no piece has read as zeros.
    void read(const Region& region, std::byte* data) const;

    /// The same, but what comes from other ranks is kept here for the next read of this region.
    void read_and_keep(const Region& region, std::byte* data);

    /// Counts elements that chunks will load. Returns whether `read_and_keep` has begun to pay.
    bool count_loads(double elements);

    /// Where the array lies, in few boxes: only their `remote`, `offset` and `maker` are set.
    [[nodiscard]] std::vector<StoredPiece> outline() const;

    [[nodiscard]] bool has_any_of(const Region& region) const { return !touching(region).empty(); }

    /// The region, in place if it is contiguous in one piece in memory, and otherwise in new memory
    /// or the pool's.
    [[nodiscard]] std::shared_ptr<std::byte> view(const Region& region,
                                                  HostPool* pool = nullptr) const;

    /// The same, of the array as it would be with this other shape.
    [[nodiscard]] std::shared_ptr<std::byte> view_reshaped(const Shape& shape, const Region& region,
                                                           HostPool& pool) const;

    /// The pieces on a device that cover the region, but for any gaps, or none if they do not.
    [[nodiscard]] std::vector<StoredPiece> pieces_on(const Context* device,
                                                     const Region& region) const;

    /// Whether any piece is on a device here, on another rank, or in a file.
    [[nodiscard]] bool uses_a_device() const;
    [[nodiscard]] bool uses_another_rank() const;
    [[nodiscard]] bool uses_a_file() const;

    /// Moves to the host the pieces on the devices that `picks`. Returns whether there was any.
    bool evict(const std::function<bool(const Context*)>& picks);

    /// For an unknown length, of which each chunk gave a part: moves the pieces end to end.
    void close_gaps();

    /// For an array whose length was unknown, or only a bound. No lane may be using it.
    void set_shape(Shape shape) { type_.shape = std::move(shape); }

    /// From now on, pieces that leave a device go to the host's memory and never to a file.
    void keep_in_memory() {
        const std::lock_guard lock(mutex_);
        layout_.most_in_memory = INT64_MAX;
    }

    /// Drops the pieces that end by this place on the layout's axis.
    void drop_before(int64_t row);

    void clear();

    std::shared_ptr<SourceReader> source; ///< set before the array is shared

  private:
    [[nodiscard]] StoredPiece on_the_host(const Region& region, const std::byte* data,
                                          std::shared_ptr<std::byte> owner = {});
    [[nodiscard]] std::vector<StoredPiece> touching(const Region& region) const;
    [[nodiscard]] bool has(bool (*is_such)(const StoredPiece&)) const;
    [[nodiscard]] int64_t key(const Region& region) const {
        return region.start.empty() ? 0 : region.start[layout_.axis];
    }

    ArrayType type_;
    StoredLayout layout_;
    int64_t longest_ = 1; ///< of the pieces, on the layout's axis
    std::multimap<int64_t, StoredPiece> pieces_;
    std::map<const Context*, std::shared_ptr<const DeviceBuffer>> caches_;
    std::map<std::pair<Shape, Shape>, StoredPiece> fetched_; ///< by their regions
    double loaded_ = 0;                                      ///< elements
    /// The ends of the files that no thread is writing. Writers of one file would take turns.
    std::vector<FilePiece> idle_spills_;
    int64_t in_memory_ = 0;
    mutable std::shared_mutex mutex_;
    std::mutex evicting_;
};

/// The most that passes through the host's memory at a time, where an array is copied or replayed.
inline constexpr int64_t host_piece_bytes = 8 << 20;

} // namespace clweave
