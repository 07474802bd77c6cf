// Marks the middle of each run of equal samples that is higher than both its neighbours, and whose
// height is from `least` to `most`. A work-item takes one block. Where a run goes beyond the block,
// the other blocks' changes say how it begins or ends; see peak_changes.cl.

// Stores the marks of the samples from `from` to before `to`, which lie in the run between two changes.
CLW_INLINE void mark_run(CLW_PARAMS, long opening, long closing, bool is_high, long start, long from,
                         long to) {
    const bool is_peak = is_high && opening >= 0 && closing >= 0 && (opening & closing & 1) != 0;
    const long middle = is_peak ? (opening / 2 + closing / 2 - 1) / 2 : -1;
    for (long k = from; k < to; ++k) {
        store0((clw_index)(k - start), k == middle);
    }
}

CLW_KERNEL void peak_marks(CLW_PARAMS, long blocks, long block, long start, long origin, long end,
                           long all_blocks, wide_t least, wide_t most) {
    if (get_global_id(0) >= blocks) {
        return;
    }
    const long first = start + get_global_id(0) * block, stop = min(first + block, end);
    long opening = -1, closing = -1, done = first;
    for (clw_index other = first / block - 1; other >= 0 && opening < 0; --other) {
        opening = load1(other, 1);
    }
    value_t level = load0((clw_index)(max(first - 1, 0L) - origin));
    for (long k = max(first, 1L); k < stop; ++k) {
        const value_t x = load0((clw_index)(k - origin));
        if (x != level) {
            mark_run(CLW_ARGS, opening, 2 * k + (x < level), level >= least && level <= most, start,
                     done, k);
            opening = 2 * k + (x > level);
            level = x;
            done = k;
        }
    }
    for (clw_index other = first / block + 1; other < all_blocks && closing < 0; ++other) {
        closing = load1(other, 0);
    }
    mark_run(CLW_ARGS, opening, closing, level >= least && level <= most, start, done, stop);
}
