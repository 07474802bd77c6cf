// Each result is the largest of TAPS elements of its row. They run from `before` earlier to `after`
// later, and all but the last are `spacing` apart. A tap past an end takes the nearest element of
// its line, whose elements are INNER apart. A team of LANES work-items takes SPAN results of a row.
#define LANES {{lanes}}
#define SPAN {{span}}
#define TAPS {{taps}}
#define INNER {{inner}}
#define ENDS_IN_ZEROS {{ends_in_zeros}}
typedef {{value}} value_t;

typedef struct {
    clw_index length, spacing, before, after;
} taps_t;

CLW_INLINE value_t larger(value_t x, value_t y) { return x > y || {{x_is_nan}} ? x : y; }

CLW_INLINE void filter_span(CLW_PARAMS, taps_t taps, clw_index row, clw_index first, clw_index end,
                            bool is_near_end) {
    for (clw_index k = first + get_global_id(0) % LANES; k < end; k += LANES) {
        const clw_index low = k % INNER, high = taps.length - INNER + low;
        const clw_index from = k - taps.before, to = k + taps.after;
        value_t largest = load0({{row}} is_near_end ? min(to, high) : to);
#pragma unroll
        for (int tap = 0; tap < TAPS - 1; ++tap) {
            const clw_index at = from + tap * taps.spacing;
            largest = larger(load0({{row}} is_near_end ? clamp(at, low, high) : at), largest);
        }
        const bool meets_zeros = ENDS_IN_ZEROS && is_near_end && (from < low || to > high);
        store0({{row}} k, meets_zeros ? larger(largest, 0) : largest);
    }
}

CLW_KERNEL void spaced_maximum(CLW_PARAMS, long rows, long length, long spacing, long before,
                               long after) {
    const taps_t taps = {length, spacing, before, after};
    const clw_index spans = (length + SPAN - 1) / SPAN, unit = get_global_id(0) / LANES;
    const clw_index row = unit / spans, first = unit % spans * SPAN;
    const clw_index end = row < rows ? min(first + SPAN, taps.length) : 0;
    if (first < before || end + after > length) {
        filter_span(CLW_ARGS, taps, row, first, end, true);
    } else {
        filter_span(CLW_ARGS, taps, row, first, end, false);
    }
}
