#include "store/file_piece.hpp"

#include "store/boxes.hpp"

#include <cstring>

namespace clweave {
namespace {

// Reads a stretch of a file at rising offsets. Short runs close together share a call.
class ReadAhead {
  public:
    ReadAhead(const DataFile& file, int64_t end) : file_(file), end_(end) {}

    void read(int64_t offset, int64_t bytes, std::byte* data) {
        constexpr auto near = static_cast<int64_t>(call_bytes);
        constexpr int64_t block = 256 << 10;
        const bool is_near =
            offset - std::exchange(last_end_, offset + bytes) <= near && bytes <= near;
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
    int64_t last_end_ = INT32_MIN;
    int64_t first_ = 0;
    std::vector<std::byte> buffer_;
};

// Calls visit(block, its first element's place in the piece) for each block that `wanted` touches.
template <class Visit>
void for_blocks(const Region& piece, const Shape& grain, const Region& wanted, Visit visit) {
    if (grain.empty()) {
        visit(piece, 0);
        return;
    }
    Region touched = shifted(intersection(piece, wanted), piece.start, -1);
    for (size_t axis = 0; axis < grain.size(); ++axis) {
        touched.set(
            axis, touched.start[axis] / grain[axis] * grain[axis],
            std::min(ceil_div(touched.end(axis), grain[axis]) * grain[axis], piece.shape[axis]));
    }
    const Grid blocks{touched.shape, grain};
    for (int64_t number = 0; number < blocks.size(); ++number) {
        const Region block = shifted(blocks[number], touched.start, 1);
        int64_t before = 0;
        for (size_t axis = 0; axis < grain.size(); ++axis) {
            before += element_count(block.shape, 0, axis) * block.start[axis] *
                      element_count(piece.shape, axis + 1);
        }
        visit(shifted(block, piece.start, 1), before);
    }
}

} // namespace

// The blocks follow one another, and are gathered a few at a time, in memory that stays cached.
void FilePiece::write(const Region& piece, int64_t element_bytes, const std::byte* data) const {
    if (grain.empty()) {
        file->write(offset, piece.count() * element_bytes, data);
        return;
    }
    constexpr int64_t least_write = 1 << 20;
    std::vector<std::byte> gathered;
    int64_t written = 0;
    for_blocks(piece, grain, piece, [&](const Region& block, int64_t before) {
        const int64_t end = (before + block.count()) * element_bytes;
        gathered.resize(std::max(std::ssize(gathered), end - written));
        for_common_rows(piece, block, element_bytes, [&](const RowCopy& rows) {
            copy_rows(data, gathered.data() + (before * element_bytes - written), rows);
        });
        if (end - written >= least_write || end == piece.count() * element_bytes) {
            file->write(offset + written, end - written, gathered.data());
            written = end;
        }
    });
}

void FilePiece::read(const Region& piece, const Region& wanted, int64_t element_bytes,
                     std::byte* data) const {
    for_blocks(piece, grain, wanted, [&](const Region& block, int64_t before) {
        const int64_t start = offset + before * element_bytes;
        const Region common = intersection(block, wanted);
        int64_t last = 0; // The place in the block of the last element that is wanted.
        for (size_t axis = 0; axis < block.shape.size(); ++axis) {
            last = last * block.shape[axis] + common.end(axis) - 1 - block.start[axis];
        }
        ReadAhead reader(*file, start + (last + 1) * element_bytes);
        for_common_rows(block, wanted, element_bytes, [&](const RowCopy& rows) {
            for (int64_t row = 0; row < rows.rows; ++row) {
                reader.read(start + rows.from.offset + row * rows.from.pitch, rows.row_bytes,
                            data + rows.to.offset + row * rows.to.pitch);
            }
        });
    });
}

} // namespace clweave
