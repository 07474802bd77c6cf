// Stores which peaks were kept. Where the signal was cut, `margin` samples at that end belong to
// another chunk. The peaks beyond cannot matter if the margin has a leader, or a gap with no peak.

CLW_INLINE bool shields(global const uchar* marks, global const uchar* leads, clw_index first,
                        clw_index end, clw_index distance) {
    clw_index gap = 0;
    for (clw_index k = first; k < end; ++k) {
        gap = marks[k] ? 0 : gap + 1;
        if (leads[k] || gap >= distance) {
            return true;
        }
    }
    return false;
}

CLW_KERNEL void peak_verdicts(CLW_PARAMS, long count, long distance, long margin_before,
                              long margin_after, global const uchar* marks,
                              global const uchar* leads, global const uchar* states) {
    const clw_index k = get_global_id(0);
    if (k >= count) {
        return;
    }
    store0(k, states[k] == KEPT);
    if (k == 0 && ((margin_before > 0 && !shields(marks, leads, distance, margin_before, distance)) ||
                   (margin_after > 0 &&
                    !shields(marks, leads, count - margin_after, count - distance, distance)))) {
        clw_fail({{failure}});
    }
}
