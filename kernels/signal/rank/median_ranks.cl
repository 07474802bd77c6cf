// Medians of long windows on one line, for a CPU. A work-item sorts the samples behind a block of
// results once. A window is then a set of ranks, one bit each, and as it slides by one sample its
// median moves by at most one member. So the time does not grow with the window.
#define BLOCK {{block}}
#define SAMPLES (BLOCK + SIZE - 1)
#define WORDS (SAMPLES / 64 + 3)
#define BYTES ((int)sizeof(key_t))

// A radix sort of the numbers below `count` by their keys. Returns which array has them in order.
CLW_INLINE global uint* sorted(global const key_t* restrict keys, uint count, global uint* order,
                               global uint* spare) {
    uint places[BYTES][256];
    for (int k = 0; k < BYTES * 256; ++k) places[k / 256][k % 256] = 0;
    for (uint k = 0; k < count; ++k) {
        const key_t key = keys[k];
        order[k] = k;
#pragma unroll
        for (int byte = 0; byte < BYTES; ++byte) ++places[byte][(uchar)(key >> 8 * byte)];
    }
    for (int byte = 0; byte < BYTES; ++byte) {
        if (places[byte][(uchar)(keys[0] >> 8 * byte)] == count) continue;
        for (uint digit = 0, place = 0; digit < 256; ++digit) {
            const uint alike = places[byte][digit];
            places[byte][digit] = place;
            place += alike;
        }
#pragma unroll 4
        for (uint k = 0; k < count; ++k) {
            const uint number = order[k];
            spare[places[byte][(uchar)(keys[number] >> 8 * byte)]++] = number;
        }
        global uint* const filled = spare;
        spare = order;
        order = filled;
    }
    return order;
}

// The first and last words of a set are full, which ends every search. Ranks count from the second.
#define FIRST_RANK 64

CLW_INLINE void toggle(global ulong* set, uint rank) { set[rank / 64] ^= 1UL << rank % 64; }

CLW_INLINE uint member_from(global const ulong* set, uint rank) {
    uint word = rank / 64;
    ulong bits = set[word] & ~0UL << rank % 64;
    while (bits == 0) bits = set[++word];
    return word * 64 + popcount(~bits & (bits - 1));
}

CLW_INLINE uint member_up_to(global const ulong* set, uint rank) {
    uint word = rank / 64;
    ulong bits = set[word] & ~0UL >> (63 - rank % 64);
    while (bits == 0) bits = set[--word];
    return word * 64 + 63 - clz(bits);
}

// Puts the number of each window's median in the place of the rank of its first sample.
CLW_INLINE void slide(global const uint* restrict order, global uint* restrict ranks, uint results,
                      global ulong* restrict set) {
    for (int word = 0; word < WORDS; ++word) set[word] = word == 0 || word == WORDS - 1 ? ~0UL : 0;
    for (uint k = 0; k < SIZE; ++k) toggle(set, ranks[k]);
    uint median = FIRST_RANK - 1;
    for (uint k = 0; k <= SIZE / 2; ++k) median = member_from(set, median + 1);
    for (uint k = 0; k + 1 < results; ++k) {
        const uint gone = ranks[k], come = ranks[k + SIZE];
        ranks[k] = order[median - FIRST_RANK];
        toggle(set, gone);
        toggle(set, come);
        // Both are found, since no processor could predict which is needed.
        const int more_below = (come < median) - (gone < median);
        const uint down = member_up_to(set, median - 1);
        const uint up = member_from(set, median + (more_below < 0));
        median = up + ((down - up) & -(uint)(more_below > 0));
    }
    ranks[results - 1] = order[median - FIRST_RANK];
}

CLW_KERNEL void median_ranks(CLW_PARAMS, long lines, long length, long room,
                             global key_t* restrict all_keys, global uint* restrict all_numbers,
                             global ulong* restrict sets) {
    const size_t item = get_global_id(0);
    global key_t* const keys = all_keys + item * room;
    global uint* const numbers = all_numbers + 2 * item * room;
    const long blocks = (length + BLOCK - 1) / BLOCK;
    for (long block = item; block < lines * blocks; block += get_global_size(0)) {
        const clw_index line = block / blocks, first = block % blocks * BLOCK;
        const int results = min((long)BLOCK, length - first), count = results + SIZE - 1;
        for (int k = 0; k < count; ++k) keys[k] = key_at(CLW_ARGS, line, first + k - SIZE / 2, length);
        global const uint* const order = sorted(keys, count, numbers, numbers + room);
        global uint* const ranks = order == numbers ? numbers + room : numbers;
        for (int k = 0; k < count; ++k) ranks[order[k]] = FIRST_RANK + k;
        slide(order, ranks, results, sets + item * WORDS);
        for (int k = 0; k < results; ++k) give(CLW_ARGS, line, first + k, keys[ranks[k]]);
    }
}
