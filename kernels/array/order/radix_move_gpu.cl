// A work-group, with one work-item for each digit, takes its segment a tile at a time. It orders
// the tile in local memory, so that it writes a run of keys for each digit.
//
// A team of 16 work-items has consecutive keys, and takes 16 of them in each step. It has a word
// for each digit. The high half counts the team's keys so far, and the low half has a bit for
// each member with that digit in this step. Together they rank a key among the team's.
#define SLOTS {{slots}}
#define TILE (GROUP * SLOTS)
#define TEAM 16
#define TEAMS (GROUP / TEAM)

CLW_INLINE void team_barrier(void) {
#if {{ptx}}
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#else
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// Returns how many of the team's earlier keys have this word.
CLW_INLINE uint rank_in_team(volatile local uint* word, uint member) {
    atomic_add(word, 0x10000 + (1 << member));
    team_barrier();
    const uint seen = *word;
    const uint from_here = (seen & 0xffff) >> member;
    team_barrier();
    if (from_here == 1) {
        *word = seen & 0xffff0000;
    }
    team_barrier();
    return (seen >> 16) - popcount(from_here);
}

// Replaces each team's count of this digit with where its keys begin in the ordered tile.
// Returns where the digit's keys begin, and how many they are.
CLW_INLINE uint2 place_teams(local uint* words, int digit, local place_t* sums) {
    uint counts[TEAMS], total = 0;
#pragma unroll
    for (int team = 0; team < TEAMS; ++team) {
        counts[team] = words[team * DIGITS + digit] >> 16;
        total += counts[team];
    }
    const uint begin = sum_before(total, digit, sums);
    uint place = begin;
#pragma unroll
    for (int team = 0; team < TEAMS; ++team) {
        words[team * DIGITS + digit] = place;
        place += counts[team];
    }
    return (uint2)(begin, total);
}

// Past the segment's end come keys that stay last in the tile.
CLW_INLINE void load_keys(CLW_PARAMS, global const key_t* keys, bool is_first, clw_index count,
                          segment_t own, clw_index first, key_t* held) {
#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        held[j] = j * TEAM < own.end - first
                      ? key_at(CLW_ARGS, keys, is_first, count, own.line, first + j * TEAM)
                      : LAST_KEY;
    }
}

CLW_INLINE void store_tile(CLW_PARAMS, local const key_t* tile, local const place_t* tile_origins,
                           local const place_t* offsets, int filled, int shift, bool is_last,
                           clw_index line, global key_t* keys, global place_t* origins) {
#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        const int place = j * GROUP + get_local_id(0);
        const key_t key = tile[place];
        const place_t origin = GIVES_ORIGINS ? tile_origins[place] : 0;
        const place_t to = offsets[digit_of(key, shift)] + place;
        if (place < filled && is_last) {
            give(CLW_ARGS, line, to, key, origin);
        } else if (place < filled) {
            keys[to] = key;
            if (GIVES_ORIGINS) {
                origins[to] = origin;
            }
        }
    }
}

CLW_KERNEL void radix_move(CLW_PARAMS, long count, long size, long segments, int shift, long batch,
                           long batches, global const place_t* restrict in_batch,
                           global const place_t* restrict before_batch,
                           global const place_t* restrict totals,
                           global const key_t* restrict keys, global key_t* restrict moved_keys,
                           global const place_t* restrict origins,
                           global place_t* restrict moved_origins) {
    local uint words[TEAMS * DIGITS];
    local key_t tile[TILE];
    local place_t tile_origins[GIVES_ORIGINS ? TILE : 1];
    local place_t offsets[DIGITS]; // from a key's place in the tile to its place in the line
    local place_t sums[GROUP + GROUP / BLOCK] __attribute__((aligned(16)));
    const int item = get_local_id(0), member = item % TEAM;
    local uint* const team_words = words + item / TEAM * DIGITS;
    const clw_index number = get_group_id(0);
    const segment_t own = segment_of(number, count, size, segments);
    const clw_index line_start = own.line * count;

    // Where the segment's next key with the digit `item` goes.
    place_t next =
        in_batch[number * DIGITS + item] +
        before_batch[(own.line * (clw_index)batches + own.segment / (clw_index)batch) * DIGITS + item];
    next += sum_before(totals[own.line * DIGITS + item], item, sums);

    for (clw_index start = own.first; start < own.end; start += TILE) {
        const clw_index first = start + item / TEAM * (TEAM * SLOTS) + member;
        key_t held[SLOTS];
        if (shift == 0) {
            load_keys(CLW_ARGS, keys, true, count, own, first, held);
        } else {
            load_keys(CLW_ARGS, keys, false, count, own, first, held);
        }
#pragma unroll
        for (int team = 0; team < TEAMS; ++team) {
            words[team * DIGITS + item] = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        uint ranks[SLOTS];
#pragma unroll
        for (int j = 0; j < SLOTS; ++j) {
            ranks[j] = rank_in_team(team_words + digit_of(held[j], shift), member);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint2 run = place_teams(words, item, sums);
        offsets[item] = next - run.x;
        next += run.y;
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (int j = 0; j < SLOTS; ++j) {
            const uint place = team_words[digit_of(held[j], shift)] + ranks[j];
            tile[place] = held[j];
            if (GIVES_ORIGINS) {
                const clw_index k = first + j * TEAM;
                tile_origins[place] = shift > 0 && k < own.end ? origins[line_start + k] : k;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const int filled = min((clw_index)TILE, own.end - start);
        if (shift == {{last_shift}}) {
            store_tile(CLW_ARGS, tile, tile_origins, offsets, filled, shift, true, own.line, 0, 0);
        } else {
            store_tile(CLW_ARGS, tile, tile_origins, offsets, filled, shift, false, own.line,
                       moved_keys + line_start, moved_origins + (GIVES_ORIGINS ? line_start : 0));
        }
    }
}
