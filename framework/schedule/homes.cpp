#include "schedule/homes.hpp"

#include <cmath>
#include <numeric>

namespace clweave {
namespace {

constexpr int64_t most_chunks_with_homes = 1 << 14;
// Of a chunk's held bytes. With less, moving the chunk to them saves little.
constexpr double clear_majority = 0.75;
constexpr double most_over_fair_share = 1.25;

// Counts elements without making a Region, since it runs for each chunk and box.
double common_elements(const Region& a, const Region& b) {
    double count = 1;
    for (size_t axis = 0; axis < a.shape.size() && count > 0; ++axis) {
        count *= static_cast<double>(std::max<int64_t>(
            std::min(a.end(axis), b.end(axis)) - std::max(a.start[axis], b.start[axis]), 0));
    }
    return count;
}

// The workers that hold a clear majority of what the chunk loads: one, those of a rank, or none.
std::vector<size_t> holders_of(const Graph& graph, const std::vector<ChunkArray>& loads,
                               const Holdings& held, const std::vector<Capacity>& workers) {
    std::map<size_t, double> by_worker;
    std::map<int, double> by_rank;
    double loaded = 0;
    double all_held = 0;
    for (const ChunkArray& load : loads) {
        const auto size = static_cast<double>(size_of(graph.arrays[load.whole].dtype));
        loaded += size * static_cast<double>(load.region.count());
        const auto boxes = held.find(load.whole);
        for (size_t k = 0; boxes != held.end() && k < boxes->second.size(); ++k) {
            const auto& [region, worker] = boxes->second[k];
            if (const double bytes = size * common_elements(region, load.region);
                bytes > 0 && worker != no_worker) {
                by_worker[worker] += bytes;
                by_rank[workers[worker].rank] += bytes;
                all_held += bytes;
            }
        }
    }
    std::vector<size_t> found;
    if (8 * all_held <= loaded) {
        return found; // A filter's taps should not draw the chunks of a large file.
    }
    for (const auto& [worker, bytes] : by_worker) {
        if (bytes >= clear_majority * all_held && workers[worker].strength > 0) {
            return {worker};
        }
    }
    const bool has_ranks = workers.front().rank != workers.back().rank;
    for (size_t worker = 0; worker < workers.size() && has_ranks; ++worker) {
        if (by_rank[workers[worker].rank] >= clear_majority * all_held &&
            workers[worker].strength > 0) {
            found.push_back(worker);
        }
    }
    return found;
}

} // namespace

ChunkLoads loads_by_chunk(const Schedule& schedule, const Phase& phase, const Chunker* chunker) {
    ChunkLoads all(phase.chunks() <= most_chunks_with_homes ? phase.chunks() : 0);
    for (size_t number = 0; number < all.size(); ++number) {
        const auto region = phase.region(static_cast<int64_t>(number));
        if (chunker == nullptr) {
            for (const auto& load : phase.loads) {
                const Shape whole = schedule.graph.bounded(load.first).shape;
                all[number].push_back({load.first, region.value_or(Region::whole(whole))});
            }
            continue;
        }
        const Chunk chunk = chunker->cut(phase.targets, region);
        for (const ChunkNode& node : chunk.nodes) {
            if (const ChunkArray& array = chunk.arrays[node.outputs[0]];
                node.kind == ChunkNode::load && array.is_needed) {
                all[number].push_back(array);
            }
        }
    }
    return all;
}

std::vector<size_t> find_homes(const Graph& graph, const ChunkLoads& loads, const Holdings& held,
                               const std::vector<Capacity>& workers, bool results_stay) {
    std::vector<double> ends; // of each worker's slab, as a sum of strengths
    std::transform_inclusive_scan(workers.begin(), workers.end(), std::back_inserter(ends),
                                  std::plus(), std::mem_fn(&Capacity::strength));
    const double per_chunk = ends.back() / static_cast<double>(loads.size());
    std::vector<size_t> homes(loads.size(), no_worker);
    std::vector<double> counts(workers.size());
    for (size_t chunk = 0; chunk < loads.size() && ends.back() > 0; ++chunk) {
        const auto holders = holders_of(graph, loads[chunk], held, workers);
        if (!holders.empty()) {
            const size_t best = std::ranges::min(
                holders, {}, [&](size_t own) { return counts[own] / workers[own].strength; });
            if (counts[best] < most_over_fair_share * workers[best].strength / per_chunk) {
                ++counts[homes[chunk] = best];
            }
        } else if (results_stay && loads.size() > 1) {
            const double middle = (static_cast<double>(chunk) + 0.5) * per_chunk;
            ++counts[homes[chunk] = std::ranges::upper_bound(ends, middle) - ends.begin()];
        }
    }
    return homes;
}

} // namespace clweave
