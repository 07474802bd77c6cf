// Choosing the size of the chunks of some results.
#pragma once

#include "schedule/chunk.hpp"

namespace clweave {

/// Why a job is cut, beside the device's memory.
struct CutOptions {
    int64_t lanes = 1;    ///< chunks in flight on a device, so that transfers overlap its kernels
    int64_t forced = 0;   ///< if not 0, about so many chunks, however small
    bool overlap = false; ///< so much data moves that one device gains from chunks
    double room = 1;      ///< the share of the memory that a chunk's estimate may take
    CutRule rule = CutRule::by_traffic;
};

struct Tiling {
    Shape tile;
    Chunk sample;
    double chunks = 1;
    double work = 0;          ///< of the targets uncut, transfers included
    bool fits = true;         ///< in the device's memory, with little work repeated
    bool is_shared = true;    ///< among as many chunks as the devices and checkpoints want
    double traffic = 0;       ///< of all chunks; see Chunk
    double least_traffic = 0; ///< of the targets uncut
};

/// Halves the targets' shape until a chunk fits, and on while more chunks are wanted and cheap.
Tiling find_tiling(const Chunker& chunker, const Targets& targets, const CutOptions& options);

/// The best half of a tile among those that need less memory, if there is one.
std::optional<Shape> smaller_tile(const Chunker& chunker, const Targets& targets,
                                  const Shape& tile);

/// The costlier of the first chunk and one in the middle.
Chunk sample_chunk(const Chunker& chunker, const Targets& targets, const Shape& tile);

/// Whether kernels take so much longer than transfers that nothing is gained by overlapping them.
inline bool is_compute_bound(const Chunk& chunk) { return chunk.work > 64 * chunk.moved; }

} // namespace clweave
