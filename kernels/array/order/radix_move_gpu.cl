// A work-group has one work-item for each digit, and its segment is one tile. It orders the tile in
// local memory, so that it writes a run of keys for each digit.
// A team has consecutive keys, and takes one for each member at a time; see radix_places.cl.
#define SLOTS {{slots}}
#define TILE (GROUP * SLOTS)
#define TEAMS (GROUP / TEAM)

// Replaces each team's count of this digit with where its keys begin in the ordered tile.
// Returns where the digit's keys begin.
CLW_INLINE uint place_teams(local uint* words, int digit, local place_t* sums) {
    uint total = 0;
#pragma unroll
    for (int team = 0; team < TEAMS; ++team) {
        total += words[team * DIGITS + digit];
    }
    const uint begin = sum_before(total, digit, sums);
    uint place = begin;
#pragma unroll
    for (int team = 0; team < TEAMS; ++team) {
        const uint count = words[team * DIGITS + digit];
        words[team * DIGITS + digit] = place << PLACE_SHIFT;
        place += count;
    }
    return begin;
}

// Past the segment's end come keys that stay last in the tile. No load is under a condition of its
// own, so that all are in flight together.
CLW_INLINE void load_keys(CLW_PARAMS, global const key_t* keys, bool is_first, clw_index count,
                          segment_t own, clw_index first, key_t* held) {
    if (own.end - own.first == TILE) {
#pragma unroll
        for (int j = 0; j < SLOTS; ++j) {
            held[j] = key_at(CLW_ARGS, keys, is_first, count, own.line, first + j * TEAM);
        }
        return;
    }
#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        const clw_index k = first + j * TEAM;
        const key_t key = key_at(CLW_ARGS, keys, is_first, count, own.line, min(k, own.end - 1));
        held[j] = k < own.end ? key : LAST_KEY;
    }
}

CLW_INLINE void place_origins(global const place_t* origins, bool is_first, clw_index first,
                              clw_index end, const uint* places, local place_t* tile_origins) {
#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        const clw_index k = min(first + j * TEAM, end - 1);
        tile_origins[places[j]] = is_first ? k : origins[k];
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
    const clw_index line_start = own.line * count, origins_start = GIVES_ORIGINS ? line_start : 0;
    const clw_index first = own.first + item / TEAM * (TEAM * SLOTS) + member;

    // Where in the line the segment's keys with the digit `item` go.
    const clw_index own_batch = own.line * (clw_index)batches + own.segment / (clw_index)batch;
    place_t target = in_batch[number * DIGITS + item] + before_batch[own_batch * DIGITS + item];
    const place_t in_line = totals[own.line * DIGITS + item];
    key_t held[SLOTS];
    if (shift == 0) {
        load_keys(CLW_ARGS, keys, true, count, own, first, held);
    } else {
        load_keys(CLW_ARGS, keys, false, count, own, first, held);
    }
#pragma unroll
    for (int digit = 0; digit < DIGITS; digit += TEAM) {
        team_words[digit + member] = 0;
    }
    target += sum_before(in_line, item, sums);

#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        atomic_inc(team_words + digit_of(held[j], shift));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint begin = place_teams(words, item, sums);
    offsets[item] = target - begin;
    barrier(CLK_LOCAL_MEM_FENCE);

    // This equals `shift`. A compiler that could tell would keep every digit in a register.
    const int same_shift = shift + (begin >> 30);
    uint places[SLOTS];
#pragma unroll
    for (int j = 0; j < SLOTS; ++j) {
        places[j] = take_place(team_words, digit_of(held[j], same_shift), member);
        tile[places[j]] = held[j];
    }
    if (GIVES_ORIGINS && shift == 0) {
        place_origins(0, true, first, own.end, places, tile_origins);
    } else if (GIVES_ORIGINS) {
        place_origins(origins + origins_start, false, first, own.end, places, tile_origins);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int filled = own.end - own.first;
    if (shift == {{last_shift}}) {
        store_tile(CLW_ARGS, tile, tile_origins, offsets, filled, shift, true, own.line, 0, 0);
    } else {
        store_tile(CLW_ARGS, tile, tile_origins, offsets, filled, shift, false, own.line,
                   moved_keys + line_start, moved_origins + origins_start);
    }
}
