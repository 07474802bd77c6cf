// Sources and sinks on the host; abi/io.h gives the order of the calls.
#pragma once

#include <clweave/abi/io.h>
#include <clweave/sdk/array.hpp>

#include <cstddef>

namespace clweave {

/// A box within an array.
struct Region {
    Shape start;
    Shape shape;

    static Region whole(const Shape& array) { return {Shape(array.size(), 0), array}; }
    [[nodiscard]] int64_t count() const { return element_count(shape); }
    [[nodiscard]] int64_t end(size_t axis) const { return start.at(axis) + shape.at(axis); }
    bool operator==(const Region&) const = default;

    /// Makes one axis run from `first` to before `stop`.
    void set(size_t axis, int64_t first, int64_t stop) {
        start.at(axis) = first;
        shape.at(axis) = std::max<int64_t>(stop - first, 0);
    }
};

inline Region from_c(const clw_region& c) {
    return {Shape(c.start, c.start + c.rank), Shape(c.shape, c.shape + c.rank)};
}

inline clw_region to_c(const Region& region) {
    clw_region c{};
    c.struct_size = sizeof c;
    c.rank = static_cast<int32_t>(region.shape.size());
    std::ranges::copy(region.start, c.start);
    std::ranges::copy(region.shape, c.shape);
    return c;
}

/// Calls visit(index in the array, index in the region, count) for each contiguous run, in order.
template <class Visit> void for_each_run(const Region& region, const Shape& array, Visit visit) {
    size_t outer = array.size();
    while (outer > 0 && region.shape[outer - 1] == array[outer - 1]) {
        --outer;
    }
    outer -= outer > 0 ? 1 : 0;
    const int64_t run = element_count(region.shape, outer);
    const int64_t total = region.count();
    for (int64_t done = 0; done < total; done += run) {
        int64_t index = 0;
        int64_t stride = 1;
        int64_t rest = done;
        for (size_t axis = array.size(); axis-- > 0;) {
            index += (region.start[axis] + rest % region.shape[axis]) * stride;
            rest /= region.shape[axis];
            stride *= array[axis];
        }
        visit(index, done, run);
    }
}

/// An array's axes, from the one that varies slowest in a file to the fastest. Empty is row-major.
using AxisOrder = std::vector<int32_t>;

/// The order in which the first axis varies fastest, as Fortran, MATLAB and audio's channels have.
inline AxisOrder column_major(size_t rank) {
    AxisOrder order;
    for (size_t axis = rank; axis-- > 0;) {
        order.push_back(static_cast<int32_t>(axis));
    }
    return order;
}

enum class Access : int32_t { any = CLW_ACCESS_ANY, ordered, whole };

using Arrival = clw_arrival;

class Source {
  public:
    virtual ~Source() = default;
    [[nodiscard]] virtual Access access() const { return Access::any; }
    /// Fills `data`. A stream returns how many rows it had, if fewer than asked for.
    virtual std::optional<int64_t> read(const Region& region, std::byte* data) = 0;

    /// For a stream. This default waits for all the region's rows, however long they take.
    virtual void read_arrived(const Region& region, std::byte* data, Arrival& arrival) {
        arrival.rows = read(region, data).value_or(region.shape.at(0));
        arrival.has_ended = arrival.rows < region.shape[0] ? 1 : 0;
    }
};

/// One input's share of a write.
struct Block {
    Region region;
    const std::byte* data;
};

/// See clw_placement.
struct Placement {
    std::string path;
    int64_t offset = 0;
};

/// Destroying a sink that was not committed must leave no trace.
class Sink {
  public:
    virtual ~Sink() = default;
    [[nodiscard]] virtual Access access() const { return Access::any; }
    virtual void write(const std::vector<Block>& inputs) = 0;
    /// Only for an operation that offers it, with Operation::placement.
    virtual Placement place(bool /*for_all_hosts*/) { return {}; }
    virtual void finish() {}
    virtual void commit() {}
};

} // namespace clweave
