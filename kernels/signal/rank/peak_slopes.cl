// A peak has the prominence `depth` if, on each side, the signal falls that far below it before
// passing above it. This notes all that a walk from a peak needs to know of a block that it enters,
// from the right for side 0 and from the left for side 1:
//   0  the highest sample up to the first place where the block alone spans `depth`, or else in all
//   1  the lowest sample before that place, or else in all
//   2  the lowest sample up to that place, or else in all
// A NaN ends every walk, as a sample above the peak would.
CLW_KERNEL void peak_slopes(CLW_PARAMS, long count, long block, wide_t depth) {
    const clw_index number = get_global_id(0) / 2, side = get_global_id(0) % 2;
    const clw_index first = number * block, length = min(block, count - first);
    if (length <= 0) {
        return;
    }
    wide_t high = -INFINITY, low = INFINITY, deep = INFINITY;
    for (clw_index k = 0; k < length; ++k) {
        const wide_t x = load0(first + (side == 0 ? length - 1 - k : k));
        high = x <= high ? high : x;
        deep = fmin(deep, x);
        if (isnan(x) || high - deep >= depth) {
            break;
        }
        low = deep;
    }
    store0(number, side, 0, high);
    store0(number, side, 1, low);
    store0(number, side, 2, deep);
}
