// A piece of an array in a file.
#pragma once

#include "core/data_file.hpp"
#include "schedule/regions.hpp"

namespace clweave {

/// The piece is divided into blocks of the shape `grain`, which follow one another in row-major
/// order and are each packed. So a reader of narrow columns need not pass over the other columns.
/// With no grain, the piece is one block.
struct FilePiece {
    std::shared_ptr<DataFile> file;
    int64_t offset = 0;
    Shape grain;

    /// `data` is the piece, packed.
    void write(const Region& piece, int64_t element_bytes, const std::byte* data) const;

    /// Copies what the piece has of `wanted` into `data`, which is that region, packed.
    void read(const Region& piece, const Region& wanted, int64_t element_bytes,
              std::byte* data) const;
};

} // namespace clweave
