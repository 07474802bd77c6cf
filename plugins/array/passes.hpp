// One launch of a reduction, which combines each segment of rows into one row.
#pragma once

#include "combiner.hpp"

#include <clweave/sdk/compute.hpp>

#include <bit>

namespace clweave::arrays {

constexpr int64_t round_up_to_power(int64_t n) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
}

constexpr int64_t round_down_to_power(int64_t n) {
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(n, 1))));
}

/// An array seen as [outer, count, inner], to be worked on along `count`.
struct Layout {
    int64_t outer;
    int64_t count;
    int64_t inner;
    int64_t apart = 1;       ///< see `turned`
    int64_t array_inner = 0; ///< if turned, the `inner` of the array itself

    /// With the axes from `first` to before `end` as `count`.
    static Layout of(const Shape& shape, size_t first, size_t end) {
        return {element_count(shape, 0, first), element_count(shape, first, end),
                element_count(shape, end)};
    }

    /// The order in which a hook of this layout reaches memory.
    [[nodiscard]] LineOrder order(MemoryRun run) const {
        return LineOrder::of(run, outer, count, inner);
    }

    /// The same lines, numbered so that those which are neighbours in `order` are the columns.
    [[nodiscard]] Layout turned(LineOrder order) const {
        return {outer * inner / order.abreast, count, order.abreast, order.apart, inner};
    }

    [[nodiscard]] bool is_turned() const { return array_inner != 0; }

    [[nodiscard]] Layout unturned() const {
        return is_turned() ? Layout{outer * inner / array_inner, count, array_inner} : *this;
    }

    /// The view for a hook. It omits lengths of 1, so that a long axis leads where it can.
    [[nodiscard]] Shape view() const;

    /// The coordinates in that view, of the kernel variables `job` and `column`, and of `row`.
    [[nodiscard]] std::string coordinates(const std::string& row = "row") const;

    /// The rows of a segment that give about `groups` work-groups, or fewer where those would be
    /// too short to be worth a second launch. It is a power of two, or `count`.
    [[nodiscard]] int64_t segment_for(int64_t groups) const;
};

struct Pass {
    Layout layout;
    int64_t segment;
    int32_t port = 0;
    std::optional<Buffer> source; ///< totals to read in place of the input port
    std::optional<Buffer> target; ///< where totals go in place of the output
    bool in_order = false;        ///< combines rows one after another, as the fold form does
    int64_t divisor = 1;          ///< of a mean
    int64_t source_segment = 0;   ///< the rows behind each of the source's totals
    /// Of the whole stage, where `layout` is a chunk's. It decides the order of the sums.
    std::optional<Layout> whole;

    [[nodiscard]] Pass uncut() const {
        Pass pass = *this;
        pass.layout = whole.value_or(layout);
        return pass;
    }

    [[nodiscard]] int64_t segments() const { return ceil_div(layout.count, segment); }
    [[nodiscard]] int64_t jobs() const { return layout.outer * segments(); }
};

struct Launch {
    Kernel kernel;
    int64_t groups;
    std::vector<Argument> arguments;
};

/// The definitions of jobs.cl, with the kernel's text for the inner length and a tile's columns.
std::string job_definitions(const Pass& pass, const std::string& inner,
                            const std::string& tile_columns);

/// Memory for the totals that `pass` makes.
Buffer totals_buffer(Builder& builder, const Combiner& combiner, const Pass& pass);

Launch plan_pass(Builder& builder, const Combiner& combiner, const Pass& given);

Enqueue in_turn(std::vector<Launch> launches);

} // namespace clweave::arrays
