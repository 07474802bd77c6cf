// Keeps the marked peaks that have the prominence `depth`, or those that do not. A walk from a peak
// reads the rest of its own block, and then the other blocks' notes; see peak_slopes.cl.

CLW_INLINE bool falls_far(CLW_PARAMS, clw_index peak, int side, clw_index count, clw_index block,
                          clw_index first_block, clw_index all_blocks, wide_t depth) {
    const int step = side == 0 ? -1 : 1;
    const clw_index first = peak / block * block, end = min(first + block, count);
    const wide_t height = load0(peak);
    for (clw_index k = peak + step; k >= first && k < end; k += step) {
        const wide_t x = load0(k);
        if (!(x <= height) || height - x >= depth) {
            return x <= height;
        }
    }
    for (clw_index b = first_block + peak / block + step; b >= 0 && b < all_blocks; b += step) {
        const bool stays_below = load2(b, side, 0) <= height;
        if (height - load2(b, side, stays_below ? 2 : 1) >= depth) {
            return true;
        }
        if (!stays_below) {
            return false;
        }
    }
    return false;
}

CLW_KERNEL void peak_prominence(CLW_PARAMS, long count, long block, long first_block,
                                long all_blocks, wide_t depth, int wanted) {
    const clw_index k = get_global_id(0);
    if (k >= count) {
        return;
    }
    bool is_kept = load1(k);
    if (is_kept) {
        is_kept = wanted == (falls_far(CLW_ARGS, k, 0, count, block, first_block, all_blocks, depth) &&
                             falls_far(CLW_ARGS, k, 1, count, block, first_block, all_blocks, depth));
    }
    store0(k, is_kept);
}
