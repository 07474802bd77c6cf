// A team of LANES work-items finds a key of a line from its highest bits down. Each pass makes a
// histogram, with 8 bins for each lane, of the range in which the key is known to lie.
// The lanes hold the keys in SLOTS registers each. With no slots, every pass loads the line.
#define SLOTS {{slots}}
#define TEAMS (GROUP / LANES)
#define BINS (8 * LANES)
#define BIN_BITS {{bin_bits}}
#define DEPTH 8

typedef struct {
    key_t start; // of the range
    uint rank;   // among the keys from `start` on
} search_t;

typedef struct {
    key_t beyond; // the least offset from `start` that is past the bins
    bool has_nan;
} seen_t;

CLW_INLINE void tally(key_t key, key_t start, int shift, bool is_last, local uint* bins,
                      seen_t* seen) {
    const key_t bin = (key - start) >> shift;
    if (bin < BINS) {
        atomic_inc(bins + (uint)bin);
    } else if (is_last) {
        seen->beyond = min(seen->beyond, bin);
    }
}

CLW_INLINE void tally_line(CLW_PARAMS, const key_t* held, clw_index line, clw_index count, int lane,
                           key_t start, int shift, bool is_last, local uint* bins, seen_t* seen) {
#if SLOTS > 0
#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        tally(held[j], start, shift, is_last, bins, seen);
    }
#else
    for (clw_index first = lane; first < count; first += DEPTH * LANES) {
        value_t loaded[DEPTH];
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            loaded[j] = j * LANES < count - first ? value_at(CLW_ARGS, line, first + j * LANES) : 0;
        }
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            seen->has_nan |= is_last && is_nan(loaded[j]);
            if (j * LANES < count - first) {
                tally(key_of(loaded[j]), start, shift, is_last, bins, seen);
            }
        }
    }
#endif
}

CLW_INLINE uint sum_of(uint8 bins) {
    const uint4 halves = bins.lo + bins.hi;
    return halves.x + halves.y + halves.z + halves.w;
}

// Returns which of these bins holds the rank, and the rank within that bin.
CLW_INLINE uint2 find_bin(uint8 bins, uint rank) {
    const uint counts[7] = {bins.s0, bins.s1, bins.s2, bins.s3, bins.s4, bins.s5, bins.s6};
    uint2 found = (uint2)(0, rank);
    uint end = 0;
#pragma unroll
    for (int k = 0; k < 7; ++k) {
        end += counts[k];
        found = rank >= end ? (uint2)(k + 1, rank - end) : found;
    }
    return found;
}

// The least x of the team, for its first lane.
CLW_INLINE key_t team_minimum(key_t x, int item, local key_t* shared) {
#if LANES > BLOCK
    shared[item] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item % LANES < BLOCK) {
#pragma unroll
        for (int k = BLOCK; k < LANES; k += BLOCK) {
            x = min(x, shared[item + k]);
        }
    }
#endif
    if (item % LANES < BLOCK) {
        shared[item] = x;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item % LANES == 0) {
#pragma unroll
        for (int k = 1; k < BLOCK; ++k) {
            x = min(x, shared[item + k]);
        }
    }
    return x;
}

CLW_KERNEL void quantiles(CLW_PARAMS, long lines, long count, int wanted, global const long* ranks,
                          global const result_t* weights) {
    local uint8 all_bins[GROUP];
    local uint sums[GROUP + GROUP / BLOCK] __attribute__((aligned(16)));
    local key_t minima[GROUP];
    local search_t searches[TEAMS];
    local uint nans[TEAMS];
    // Neighbouring work-items take neighbours in memory.
    const int id = get_local_id(0);
    const int team = INNER > 1 ? id % TEAMS : id / LANES, lane = INNER > 1 ? id / TEAMS : id % LANES;
    const int item = team * LANES + lane;
    const clw_index own_line = (clw_index)get_group_id(0) * TEAMS + team;
    const clw_index line = min(own_line, (clw_index)lines - 1);
    local uint* const bins = (local uint*)(all_bins + team * LANES);

    key_t held[SLOTS + 1];
    seen_t seen = {LAST_KEY, false};
#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        const bool exists = j * LANES + lane < (clw_index)count;
        const value_t x = exists ? value_at(CLW_ARGS, line, j * LANES + lane) : 0;
        seen.has_nan |= is_nan(x);
        held[j] = exists ? key_of(x) : LAST_KEY;
    }
    all_bins[item] = 0;
    if (lane == 0) {
        nans[team] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int q = 0; q < wanted; ++q) {
        search_t search = {0, ranks[q]};
        key_t next = LAST_KEY; // the offset of the key of the next rank, as far as this lane knows
#pragma unroll 1
        for (int unknown = {{key_bits}}; unknown > 0; unknown -= BIN_BITS) {
            const int shift = max(unknown - BIN_BITS, 0);
            seen.beyond = LAST_KEY;
            if (shift > 0) {
                tally_line(CLW_ARGS, held, line, count, lane, search.start, shift, false, bins, &seen);
            } else {
                tally_line(CLW_ARGS, held, line, count, lane, search.start, 0, true, bins, &seen);
            }
            if (seen.has_nan) {
                atomic_or(nans + team, 1);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            const uint8 own = all_bins[item];
            all_bins[item] = 0;
            const uint total = sum_of(own), rank = search.rank - sum_before(total, item, sums);
            next = rank + 1 < total ? 8 * lane + find_bin(own, rank + 1).x : seen.beyond;
            if (rank < total) {
                const uint2 found = find_bin(own, rank);
                searches[team].start = search.start + ((key_t)(8 * lane + found.x) << shift);
                searches[team].rank = found.y;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            search = shift > 0 ? searches[team] : search;
        }
        next = team_minimum(next, item, minima);
        if (lane == 0 && own_line == line) {
            give(CLW_ARGS, q, line, searches[team].start, search.start + next, weights[q], nans[team]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
