// Which worker should run each chunk, so that few bytes travel.
#pragma once

#include "schedule/schedule.hpp"

namespace clweave {

inline constexpr size_t no_worker = SIZE_MAX;

/// A result of up to so many bytes goes to rank 0, since fetching it later would cost more.
inline constexpr int64_t most_returned_bytes = 4096;

/// Once chunks have loaded an array this many times over, a rank keeps what it fetches of it.
inline constexpr double passes_worth_keeping = 2.5;

/// A box of an array, and the worker that made it and so holds it.
struct HeldBox {
    Region region;
    size_t worker = no_worker;
};

using Holdings = std::map<ArrayId, std::vector<HeldBox>>;

/// For each chunk of a phase, what it loads.
using ChunkLoads = std::vector<std::vector<ChunkArray>>;

struct Capacity {
    int rank = 0;
    double strength = 1; ///< 0 for a worker that should get no chunks of its own
};

/// Empty where a phase has so many chunks that they are better handed out as they come. A copy, and
/// the whole graph, need no chunker.
ChunkLoads loads_by_chunk(const Schedule& schedule, const Phase& phase, const Chunker* chunker);

/// For each chunk, its *home*: the worker that holds most of its inputs, up to a fair share of the
/// chunks. If the results stay, the other chunks go to the workers in slabs, so that each holds
/// neighbours. Otherwise they get `no_worker`.
std::vector<size_t> find_homes(const Graph& graph, const ChunkLoads& loads, const Holdings& held,
                               const std::vector<Capacity>& workers, bool results_stay);

/// Joins the boxes that have one `group` and together make a box. `Box` has a Region `region`.
template <class Box, class Group> void join_boxes(std::vector<Box>& boxes, Group group) {
    for (size_t axis = boxes.empty() ? 0 : boxes[0].region.shape.size(); axis-- > 0;) {
        const auto line = [&](const Box& box) {
            Region across = box.region;
            across.set(axis, 0, 0);
            return std::tuple(group(box), across.start, across.shape);
        };
        std::map<decltype(line(boxes[0])), std::map<int64_t, Box>> lines;
        for (Box& box : std::exchange(boxes, {})) {
            auto& own = lines[line(box)];
            own.emplace(box.region.start[axis], std::move(box));
        }
        for (auto& entry : lines) {
            const size_t first = boxes.size();
            for (auto& [start, box] : entry.second) {
                if (boxes.size() > first && boxes.back().region.end(axis) == start) {
                    boxes.back().region.shape[axis] += box.region.shape[axis];
                } else {
                    boxes.push_back(std::move(box));
                }
            }
        }
    }
}

} // namespace clweave
