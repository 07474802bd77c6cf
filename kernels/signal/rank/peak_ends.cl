// For streams, whose future is unknown: each sample gives the position of the peak that ends just
// before it, or -1. The state is the last sample, and two numbers: how many samples have passed,
// and where the last run of equal ones began if the signal rose there, or else 0.

CLW_INLINE long rise_of_run(CLW_PARAMS, clw_index k, value_t before, global const long* counts) {
    const value_t level = load0(k);
    while (k > 0 && load0(k - 1) == level) {
        --k;
    }
    if (k == 0 && before == level) {
        return counts[1];
    }
    return (k > 0 ? load0(k - 1) : before) < level ? counts[0] + k : 0;
}

CLW_KERNEL void peak_ends(CLW_PARAMS, long count, wide_t least, wide_t most,
                          global const value_t* last, global const long* counts,
                          global value_t* next_last, global long* next_counts) {
    const clw_index k = get_global_id(0);
    if (k >= count) {
        return;
    }
    const value_t x = load0(k), level = k > 0 ? load0(k - 1) : *last;
    long rise = 0;
    if (x < level && level >= least && level <= most) {
        rise = k > 0 ? rise_of_run(CLW_ARGS, k - 1, *last, counts) : counts[1];
    }
    store0(k, rise > 0 ? (rise + counts[0] + k - 1) / 2 : -1);
    if (k == count - 1) {
        *next_last = x;
        next_counts[0] = counts[0] + count;
        next_counts[1] = rise_of_run(CLW_ARGS, k, *last, counts);
    }
}
