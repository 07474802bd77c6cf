#include "schedule/tiling.hpp"

#include <bit>

namespace clweave {
namespace {

constexpr double mebibyte = 1 << 20;
// Beyond these shares of repeated work, an array is better stored, or a job left uncut.
constexpr double most_repeated = 1.5;
constexpr double most_for_sharing = 1.25;

double effort(const Chunk& chunk) { return chunk.work + chunk.moved; }

double tile_count(const Shape& shape, const Shape& tile) {
    double count = 1;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        count *= static_cast<double>(ceil_div(shape[axis], tile[axis]));
    }
    return count;
}

// Equal halves share their kernels. Unequal ones are rounded, so that vectors and sectors stay
// whole.
int64_t half_of(int64_t length) {
    if (length % 2 == 0) {
        return length / 2;
    }
    const auto unit = std::max<int64_t>(
        static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(length))) / 32, 1);
    return ceil_div(ceil_div(length, 2), unit) * unit;
}

struct Candidate {
    Shape tile;
    Chunk sample;
    double cost;           ///< of all chunks, if the last were as short as its share
    double all_effort = 0; ///< the same, without what short runs cost
};

Candidate candidate(const Chunker& chunker, const Targets& targets, const Shape& tile) {
    Candidate made{tile, sample_chunk(chunker, targets, tile), 0};
    const auto whole = static_cast<double>(element_count(chunker.shape(targets.arrays[0])));
    const auto own = static_cast<double>(element_count(tile));
    made.cost = (effort(made.sample) + call_bytes * (made.sample.runs - 1)) * whole / own;
    made.all_effort = effort(made.sample) * whole / own;
    return made;
}

// The cheapest half that lowers `measure`. A leading axis wins a near tie, for its chunks are
// contiguous and share their kernels.
//
// A half that repeats work, such as half of a running sum, doubles the traffic again with each
// further halving, while one copy of an array cures any number of short runs. So by_traffic takes
// such a half only where every half repeats work.
template <class Measure>
std::optional<Candidate> best_half(const Chunker& chunker, const Targets& targets,
                                   const Candidate& from, Measure measure) {
    const auto repeats = [&](const Candidate& half) {
        return chunker.rule == CutRule::by_traffic &&
               half.all_effort > most_for_sharing * from.all_effort;
    };
    std::optional<Candidate> best;
    // A half may need as much as the whole, where its ends fall in the same rows of a reshape.
    for (int halvings = 1; halvings <= 2 && !best; ++halvings) {
        for (size_t axis = 0; axis < from.tile.size(); ++axis) {
            if (from.tile[axis] <= halvings) {
                continue;
            }
            Shape tile = from.tile;
            tile[axis] = half_of(halvings == 1 ? tile[axis] : half_of(tile[axis]));
            Candidate half = candidate(chunker, targets, tile);
            if (measure(half.sample) < 0.99 * measure(from.sample) &&
                (!best || std::pair(repeats(half), half.cost) <
                              std::pair(repeats(*best), 0.98 * best->cost))) {
                best = std::move(half);
            }
        }
    }
    return best;
}

double memory_of(const Chunk& chunk) { return chunk.memory; }

double wanted_chunks(double whole, const Device& device, const CutOptions& options) {
    if (options.forced > 0) {
        return static_cast<double>(options.forced);
    }
    // Opening another GPU takes longer than a small job.
    const double least = (device.kind == CLW_DEVICE_GPU ? 16 : 2) * mebibyte;
    const auto workers = static_cast<double>(device.workers);
    // With 16 chunks for each, the devices end within a few percent of one another.
    double chunks = workers > 1 && whole >= 16 * least ? std::min(whole / least, 16 * workers) : 1;
    if (device.resumable != 0) {
        chunks = std::max(
            {chunks, std::min(whole / least, 64.0), std::min(whole / (8192 * least), 4096.0)});
    }
    return options.overlap && whole > 256 * mebibyte ? std::max(chunks, 8.0) : chunks;
}

} // namespace

Chunk sample_chunk(const Chunker& chunker, const Targets& targets, const Shape& tile) {
    const Shape& shape = chunker.shape(targets.arrays[0]);
    Region region = Region::whole(tile);
    Chunk first = chunker.cut(targets, region);
    for (size_t axis = 0; axis < tile.size(); ++axis) {
        region.start[axis] = tile[axis] > 0 ? (shape[axis] / tile[axis] / 2) * tile[axis] : 0;
    }
    if (region == Region::whole(tile)) {
        return first;
    }
    Chunk middle = chunker.cut(targets, region);
    return effort(middle) >= effort(first) ? middle : first;
}

std::optional<Shape> smaller_tile(const Chunker& chunker, const Targets& targets,
                                  const Shape& tile) {
    const auto half =
        element_count(tile) > 1
            ? best_half(chunker, targets, candidate(chunker, targets, tile), memory_of)
            : std::nullopt;
    return half ? std::optional(half->tile) : std::nullopt;
}

Tiling find_tiling(const Chunker& chunker, const Targets& targets, const CutOptions& options) {
    const Device& device = chunker.formed().device;
    const Shape& shape = chunker.shape(targets.arrays[0]);
    if (element_count(shape) == 0) {
        return {shape, chunker.cut(targets, std::nullopt)};
    }
    const double room = options.room * static_cast<double>(device.memory_bytes);
    const auto fits = [&](const Chunk& chunk) {
        return chunk.memory <= room &&
               chunk.largest <= static_cast<double>(device.max_buffer_bytes);
    };
    Candidate now = candidate(chunker, targets, shape);
    const double whole = effort(now.sample);
    const double whole_work = now.sample.work;
    const double least_traffic = now.sample.traffic;
    while (!fits(now.sample)) {
        auto half = best_half(chunker, targets, now, memory_of);
        if (!half) {
            break;
        }
        now = std::move(*half);
    }
    const double wanted = wanted_chunks(whole, device, options);
    const double most_cost = options.forced > 0 ? INFINITY : most_for_sharing * now.cost;
    const auto overlaps_poorly = [&](const Chunk& chunk) {
        return !is_compute_bound(chunk) &&
               (chunk.moved > 32 * mebibyte ||
                (chunk.moved > mebibyte &&
                 chunk.memory * static_cast<double>(options.lanes) > room));
    };
    while (tile_count(shape, now.tile) < wanted || overlaps_poorly(now.sample)) {
        auto half =
            best_half(chunker, targets, now, [&](const Chunk& chunk) { return effort(chunk); });
        if (!half || half->cost > most_cost) {
            break;
        }
        now = std::move(*half);
    }
    Tiling tiling{now.tile, std::move(now.sample), tile_count(shape, now.tile), whole};
    const double share =
        static_cast<double>(element_count(now.tile)) / static_cast<double>(element_count(shape));
    tiling.traffic = tiling.sample.traffic / share;
    tiling.least_traffic = least_traffic;
    // Small things, such as a filter's spectrum, may be computed again in every chunk.
    tiling.fits = fits(tiling.sample) &&
                  tiling.sample.work <= most_repeated * share * std::max(whole_work, whole / 2);
    tiling.is_shared =
        tiling.chunks >= std::min(wanted, std::max(2.0 * static_cast<double>(device.workers), 4.0));
    return tiling;
}

} // namespace clweave
