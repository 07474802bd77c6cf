// The rows of a stream that have been computed and are still needed.
#pragma once

#include "store/directory.hpp"
#include "stream/reach.hpp"

namespace clweave {

/// Rows stay where they were made, on the host or on a device.
class RowBuffer {
  public:
    /// `type` has an unknown length. Past so many bytes, the rows from the host go to a file.
    RowBuffer(Directory& directory, const ArrayType& type, int64_t most_in_memory = 64 << 20);

    [[nodiscard]] int64_t rows() const { return rows_; }
    [[nodiscard]] size_t axis() const { return axis_; }

    /// Some rows, with all of every other axis.
    [[nodiscard]] Region region(Rows rows) const;

    /// Shares the host's memory, in which so many rows are packed.
    void append(std::shared_ptr<std::byte> data, int64_t count);

    /// Shares some rows of an array.
    void append(const StoredArray& from, Rows rows);

    /// An array that shares these rows, which counts from the first of them. Rows that have not
    /// come, or were dropped, read as zeros.
    [[nodiscard]] std::shared_ptr<StoredArray> window(Rows rows) const;

    /// The rows in the host's memory, packed.
    [[nodiscard]] std::shared_ptr<std::byte> view(Rows rows) const;

    void drop_before(int64_t row) { stored_->drop_before(row); }

    /// The array of all the rows, of which none was dropped. No more may come.
    std::shared_ptr<StoredArray> whole();

    bool has_ended = false;

  private:
    Directory& directory_;
    size_t axis_;
    int64_t rows_ = 0;
    std::shared_ptr<StoredArray> stored_;
};

} // namespace clweave
