// Adds the elements of one part of a block to that block's counts, which start as zeros.
// A bin holds its lower edge, and the last bin holds both.
typedef {{edge}} edge_t;
#define GROUP {{group}}
#define LOCAL_BINS {{local_bins}} // 0 if the bins do not fit in local memory
#define DEPTH 4

CLW_INLINE int bin_of(edge_t x, global const edge_t* edges, int bins, edge_t first, edge_t scale) {
#if {{is_even}}
    // Rounding may put the estimate on the wrong side of an edge.
    int bin = min(convert_int_sat((x - first) * scale), bins - 1);
    while (x < edges[bin]) {
        --bin;
    }
    while (bin < bins - 1 && x >= edges[bin + 1]) {
        ++bin;
    }
    return bin;
#else
    int bin = 0;
    for (int left = bins; left > 1; left -= left / 2) {
        bin += x >= edges[bin + left / 2] ? left / 2 : 0;
    }
    return bin;
#endif
}

CLW_KERNEL void histogram(CLW_PARAMS, long count, long block, long part, int bins,
                          global const edge_t* restrict edges, global uint* restrict all_counts) {
    local uint tallies[LOCAL_BINS + 1];
    const clw_index start = get_group_id(0) * part, end = min(start + part, count);
    global uint* counts = all_counts + start / block * bins;
    const edge_t first = edges[0], last = edges[bins], scale = bins / (last - first);
    for (int bin = get_local_id(0); bin < LOCAL_BINS; bin += GROUP) {
        tallies[bin] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (clw_index k = start + get_local_id(0); k < end; k += DEPTH * GROUP) {
        edge_t loaded[DEPTH];
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            loaded[j] = j * GROUP < end - k ? (edge_t)load0(k + j * GROUP) : NAN;
        }
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            if (loaded[j] >= first && loaded[j] <= last) {
                const int bin = bin_of(loaded[j], edges, bins, first, scale);
#if LOCAL_BINS == 0
                atomic_inc(counts + bin);
#elif GROUP == 1
                ++tallies[bin];
#else
                atomic_inc(tallies + bin);
#endif
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < LOCAL_BINS; bin += GROUP) {
        if (tallies[bin] != 0) {
            atomic_add(counts + bin, tallies[bin]);
        }
    }
}
