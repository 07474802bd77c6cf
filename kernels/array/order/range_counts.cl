// For each block of each line, and each search, this counts the keys in the 256 bins from the
// search's start on. The first pass has one search, which starts at 0. See next_ranges.cl.
#define GROUP {{group}}
#define SEARCHES {{searches}}
#define DEPTH 8

CLW_INLINE void tally(key_t key, const key_t* starts, int shift, local uint* bins) {
#pragma unroll
    for (int s = 0; s < SEARCHES; ++s) {
        const key_t bin = (key - starts[s]) >> shift;
        if (bin < 256 && GROUP == 1) {
            ++bins[s * 256 + bin];
        } else if (bin < 256) {
            atomic_inc(bins + s * 256 + (uint)bin);
        }
    }
}

CLW_KERNEL void range_counts(CLW_PARAMS, long count, long block, long blocks, int shift) {
    local uint bins[SEARCHES * 256];
    const clw_index number = get_group_id(0), line = number / (clw_index)blocks;
    const clw_index first = number % (clw_index)blocks * block, end = min(first + block, count);
    key_t starts[SEARCHES];
#pragma unroll
    for (int s = 0; s < SEARCHES; ++s) {
        starts[s] = {{start}};
    }
    for (int bin = get_local_id(0); bin < SEARCHES * 256; bin += GROUP) {
        bins[bin] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    clw_index k = first + get_local_id(0);
    for (; k + (DEPTH - 1) * GROUP < end; k += DEPTH * GROUP) {
        value_t loaded[DEPTH];
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            loaded[j] = value_at(CLW_ARGS, line, k + j * GROUP);
        }
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            tally(key_of(loaded[j]), starts, shift, bins);
        }
    }
#pragma unroll 1
    for (; k < end; k += GROUP) {
        tally(key_of(value_at(CLW_ARGS, line, k)), starts, shift, bins);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < SEARCHES * 256; bin += GROUP) {
        store0(number * (SEARCHES * 256) + bin, bins[bin]);
    }
}
