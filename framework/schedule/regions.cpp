#include "schedule/regions.hpp"

#include "kernel/position.hpp"

namespace clweave {
namespace {

// Axes [first, end) of an array, and the flat indices among them from `low` to `high`.
struct FlatRange {
    size_t first;
    size_t end;
    int64_t low;
    int64_t high;
};

// The shortest runs of axes with equal products pair off, and each gives a range of the original.
std::vector<FlatRange> flat_ranges(const Shape& from, const Shape& to, const Region& wanted) {
    std::vector<FlatRange> ranges;
    for (size_t a = 0, b = 0; b < to.size();) {
        FlatRange range{a, a, 0, 0};
        for (int64_t has = 1, needs = 1; range.end == range.first || has != needs;) {
            if (has < needs || b == to.size()) {
                if (range.end == from.size()) {
                    break;
                }
                has *= from[range.end++];
            } else {
                range.low = range.low * to[b] + wanted.start[b];
                range.high = range.high * to[b] + wanted.end(b) - 1;
                needs *= to[b++];
            }
        }
        a = range.end;
        ranges.push_back(range);
    }
    return ranges;
}

// Narrows `region` to hold the range. Returns the first axis on which its ends differ.
size_t cover(const Shape& shape, FlatRange range, Region& region) {
    for (size_t axis = range.first; axis < range.end; ++axis) {
        const int64_t stride = element_count(shape, axis + 1, range.end);
        region.set(axis, range.low / stride, range.high / stride + 1);
        if (region.shape[axis] > 1) {
            for (size_t rest = axis + 1; rest < range.end; ++rest) {
                region.set(rest, 0, shape[rest]);
            }
            return axis;
        }
        range.low %= stride;
        range.high %= stride;
    }
    return range.end;
}

} // namespace

Region intersection(const Region& a, const Region& b) {
    Region common = a;
    for (size_t axis = 0; axis < a.shape.size(); ++axis) {
        common.set(axis, std::max(a.start[axis], b.start[axis]),
                   std::min(a.end(axis), b.end(axis)));
    }
    return common;
}

Region hull(const Region& a, const Region& b) {
    Region both = a;
    for (size_t axis = 0; axis < a.shape.size(); ++axis) {
        both.set(axis, std::min(a.start[axis], b.start[axis]), std::max(a.end(axis), b.end(axis)));
    }
    return both;
}

int64_t flat_index(const Shape& position, const Shape& shape) {
    int64_t index = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        index = index * shape[axis] + position[axis];
    }
    return index;
}

int64_t Grid::size() const {
    int64_t count = 1;
    for (size_t axis = 0; axis < shape.size() && shape != tile; ++axis) {
        count *= ceil_div(shape[axis], tile[axis]);
    }
    return count;
}

Region Grid::operator[](int64_t number) const {
    Region box = Region::whole(shape);
    if (shape == tile) {
        return box;
    }
    const auto place = [&](size_t axis, int64_t index) {
        box.set(axis, index * tile[axis], std::min((index + 1) * tile[axis], shape[axis]));
    };
    for (size_t axis = shape.size(); axis-- > 0;) {
        if (axis != lead) {
            place(axis, number % ceil_div(shape[axis], tile[axis]));
            number /= ceil_div(shape[axis], tile[axis]);
        }
    }
    place(lead, number);
    return box;
}

int64_t Grid::number_at(const Shape& position) const {
    if (shape == tile) {
        return 0;
    }
    int64_t number = position[lead] / tile[lead];
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (axis != lead) {
            number = number * ceil_div(shape[axis], tile[axis]) + position[axis] / tile[axis];
        }
    }
    return number;
}

size_t Grid::finest_axis() const {
    size_t finest = 0;
    for (size_t axis = 0; axis < shape.size() && shape != tile; ++axis) {
        finest = shape[axis] / tile[axis] > shape[finest] / tile[finest] ? axis : finest;
    }
    return finest;
}

Grid contiguous_regions(const Shape& shape, int64_t most, const FileOrder& order) {
    Grid grid{shape, shape};
    for (size_t k = shape.size(); k-- > 0 && element_count(shape) > 0;) {
        const size_t axis = order.empty() ? k : order[k];
        grid.tile[axis] = std::clamp<int64_t>(most, 1, shape[axis]);
        most /= shape[axis];
    }
    return grid;
}

std::vector<Region> boxes_of_run(const Shape& shape, int64_t first, int64_t count) {
    std::vector<Region> boxes;
    while (count > 0) {
        Region box{Shape(shape.size()), Shape(shape.size())};
        int64_t stride = 1;
        int64_t most = count;
        for (size_t axis = shape.size(); axis-- > 0;) {
            box.start[axis] = first / stride % shape[axis];
            box.shape[axis] = std::clamp<int64_t>(most, 1, shape[axis] - box.start[axis]);
            most = box.shape[axis] == shape[axis] ? most / shape[axis] : 1;
            stride *= shape[axis];
        }
        first += box.count();
        count -= box.count();
        boxes.push_back(std::move(box));
    }
    return boxes;
}

Region shifted(Region region, const Shape& origin, int64_t by) {
    for (size_t axis = 0; axis < region.start.size(); ++axis) {
        region.start[axis] += by * origin[axis];
    }
    return region;
}

FileReads file_reads(const Shape& box, const Shape& array, Dtype dtype, const FileOrder& order) {
    FileReads reads{1, static_cast<double>(size_of(dtype))};
    double stride = reads.bytes;
    bool is_contiguous = true;
    for (size_t k = box.size(); k-- > 0;) {
        const size_t axis = order.empty() ? k : order[k];
        const auto length = static_cast<double>(box[axis]);
        if (length == 0) {
            return {0, 0};
        }
        reads.runs *= is_contiguous ? 1 : length;
        reads.bytes += (length - 1) * std::min(stride, reads.bytes + call_bytes);
        is_contiguous = is_contiguous && box[axis] == array[axis];
        stride *= static_cast<double>(array[axis]);
    }
    return reads;
}

std::vector<Region> regions_before_reshape(const Shape& from, const Shape& to,
                                           const Region& wanted) {
    Region region = Region::whole(from);
    std::optional<std::pair<FlatRange, int64_t>> crossing; // with the first index of the second row
    double worst = 1.25; // the share of the box that may go unused, plus one
    for (const FlatRange& range : flat_ranges(from, to, wanted)) {
        const size_t axis = cover(from, range, region);
        const double waste =
            static_cast<double>(element_count(region.shape, range.first, range.end)) /
            static_cast<double>(range.high - range.low + 1);
        if (waste > worst && region.shape[axis] == 2) {
            const int64_t stride = element_count(from, axis + 1, range.end);
            crossing = {range, range.high / stride * stride};
            worst = waste;
        }
    }
    if (!crossing) {
        return {region};
    }
    const auto [range, border] = *crossing;
    std::vector both(2, region);
    cover(from, {range.first, range.end, range.low, border - 1}, both[0]);
    cover(from, {range.first, range.end, border, range.high}, both[1]);
    return both;
}

Point reshaping_gather(const Shape& from, const Shape& to, std::optional<size_t> border) {
    const auto source = Position::named(to).reshaped(from).coordinates;
    if (border) {
        return Point::gather(cat("if (", source[*border], " < clw_second_start(", *border,
                                 ")) { return in0(", join(source), "); }\nreturn in1(",
                                 join(source), ");"));
    }
    return Point::gather(cat("return in0(", join(source), ");"),
                         cat("put(", join(Position::named(from).reshaped(to).coordinates), ");"));
}

} // namespace clweave
