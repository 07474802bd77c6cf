// An array on the host, as the pieces that chunks gave.
#pragma once

#include "core/data_file.hpp"
#include "graph/graph.hpp"

#include <clweave/sdk/io.hpp>

#include <shared_mutex>

namespace clweave {

/// Keeps a little in memory and the rest in files. Thread-safe.
class PieceStore {
  public:
    /// Pieces are found by where they start on `axis`.
    explicit PieceStore(Dtype dtype, size_t axis = 0, int64_t most_in_memory = 8 << 20)
        : dtype_(dtype), axis_(axis), room_(most_in_memory) {}

    /// A store that shares the array's memory.
    static std::shared_ptr<PieceStore> holding(const HostArray& array);

    /// Copies the data.
    void add(const Region& region, const std::byte* data);
    void share(const Region& region, std::shared_ptr<std::byte> data);
    void refer(const Region& region, std::shared_ptr<DataFile> file, int64_t offset);

    /// Elements that no piece has read as zeros.
    void read(const Region& region, std::byte* data) const;

    /// The region, in place if it is contiguous in one piece in memory.
    [[nodiscard]] std::shared_ptr<std::byte> view(const Region& region) const;

    /// Moves the pieces end to end along the first axis, and returns their length.
    int64_t close_gaps();

    /// Drops the pieces that end by this place on the first axis. Reading them then fails.
    void drop_before(int64_t row);

    void clear();

  private:
    struct Stored {
        Region region;
        std::shared_ptr<std::byte> data;
        std::shared_ptr<DataFile> file;
        int64_t offset = 0;
    };

    void insert(Stored piece);
    [[nodiscard]] std::vector<Stored> touching(const Region& region) const;
    [[nodiscard]] int64_t key(const Region& region) const {
        return region.start.empty() ? 0 : region.start[axis_];
    }

    Dtype dtype_;
    size_t axis_;
    int64_t room_;
    int64_t longest_ = 1; ///< of the pieces, on the axis
    int64_t dropped_ = 0; ///< rows
    std::multimap<int64_t, Stored> pieces_;
    std::shared_ptr<DataFile> spill_;
    int64_t spilled_ = 0;
    mutable std::shared_mutex mutex_;
};

using Stores = std::map<ArrayId, std::shared_ptr<PieceStore>>;

} // namespace clweave
