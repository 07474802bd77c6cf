// Counts the digits of each segment, into `counts`, which is [line, segment, digit].
#define DEPTH 8

CLW_INLINE void tally(local uint* counter) {
#if GROUP == 1
    ++*counter;
#else
    atomic_inc(counter);
#endif
}

CLW_INLINE void tally_segment(CLW_PARAMS, global const key_t* keys, bool is_first, clw_index count,
                              segment_t own, int shift, local uint* tallies) {
    clw_index k = own.first + get_local_id(0);
    for (; k + (DEPTH - 1) * GROUP < own.end; k += DEPTH * GROUP) {
        key_t loaded[DEPTH];
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            loaded[j] = key_at(CLW_ARGS, keys, is_first, count, own.line, k + j * GROUP);
        }
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            tally(tallies + digit_of(loaded[j], shift));
        }
    }
#pragma unroll 1
    for (; k < own.end; k += GROUP) {
        tally(tallies + digit_of(key_at(CLW_ARGS, keys, is_first, count, own.line, k), shift));
    }
}

CLW_KERNEL void radix_count(CLW_PARAMS, long count, long size, long segments, int shift,
                            global const key_t* restrict keys, global place_t* restrict counts) {
    local uint tallies[DIGITS];
    // Going backward leaves in the cache what radix_move reads first.
    const clw_index number = get_num_groups(0) - 1 - get_group_id(0);
    const segment_t own = segment_of(number, count, size, segments);
    for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP) {
        tallies[digit] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (shift == 0) {
        tally_segment(CLW_ARGS, keys, true, count, own, 0, tallies);
    } else {
        tally_segment(CLW_ARGS, keys, false, count, own, shift, tallies);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP) {
        counts[number * DIGITS + digit] = tallies[digit];
    }
}
