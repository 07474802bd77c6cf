#include "store/boxes.hpp"

#include <cstring>

namespace clweave {
namespace {

// NVIDIA's copies take a pitch of up to 31 bits.
constexpr int64_t longest_pitch = 1 << 30;

// One level of a copy's loops, with its strides in bytes.
struct Level {
    int64_t count;
    int64_t from;
    int64_t to;
};

void visit_levels(const std::vector<Level>& levels, size_t depth, RowCopy rows,
                  const std::function<void(const RowCopy&)>& copy) {
    if (depth == 0) {
        copy(rows);
        return;
    }
    const Level& level = levels[depth - 1];
    for (int64_t k = 0; k < level.count; ++k) {
        visit_levels(levels, depth - 1, rows, copy);
        rows.from.offset += level.from;
        rows.to.offset += level.to;
    }
}

} // namespace

void for_common_rows(const Region& from, const Region& to, int64_t element_bytes,
                     const std::function<void(const RowCopy&)>& copy, const Region* within) {
    const Region common = intersection(within != nullptr ? *within : from, to);
    if (common.count() == 0) {
        return;
    }
    RowCopy rows{1, 0, {}, {}};
    std::vector<Level> levels{{element_bytes, 1, 1}}; // The innermost first.
    Level axis_level{0, element_bytes, element_bytes};
    for (size_t axis = common.shape.size(); axis-- > 0;) {
        axis_level.count = common.shape[axis];
        rows.from.offset += (common.start[axis] - from.start[axis]) * axis_level.from;
        rows.to.offset += (common.start[axis] - to.start[axis]) * axis_level.to;
        Level& inner = levels.back();
        if (inner.count * inner.from == axis_level.from &&
            inner.count * inner.to == axis_level.to) {
            inner.count *= axis_level.count;
        } else if (axis_level.count > 1) {
            levels.push_back(axis_level);
        }
        axis_level.from *= from.shape[axis];
        axis_level.to *= to.shape[axis];
    }
    rows.row_bytes = levels[0].count;
    levels.erase(levels.begin());
    if (!levels.empty() && std::max(levels[0].from, levels[0].to) <= longest_pitch) {
        rows.rows = levels[0].count;
        rows.from.pitch = levels[0].from;
        rows.to.pitch = levels[0].to;
        levels.erase(levels.begin());
    }
    visit_levels(levels, levels.size(), rows, copy);
}

void copy_rows(const std::byte* from, std::byte* to, const RowCopy& rows) {
    for (int64_t row = 0; row < rows.rows; ++row) {
        std::memcpy(to + rows.to.offset + row * rows.to.pitch,
                    from + rows.from.offset + row * rows.from.pitch, rows.row_bytes);
    }
}

} // namespace clweave
