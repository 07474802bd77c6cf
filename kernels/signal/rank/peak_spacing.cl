// A leader's work-item decides the open peaks from there to the next leader; see peak_leaders.cl.

// Climbs from the open peak k to one that outranks its open neighbours. Keeps that one, drops them,
// and returns its position.
CLW_INLINE clw_index settle(CLW_PARAMS, global uchar* states, clw_index k, clw_index first,
                            clw_index end, clw_index distance) {
    for (;;) {
        const clw_index from = max(k - distance + 1, first), to = min(k + distance, end);
        clw_index best = -1;
        for (clw_index other = from; other < to; ++other) {
            if (states[other] == OPEN && (best < 0 || load0(other) > load0(best))) {
                best = other;
            }
        }
        if (best == k) {
            for (clw_index other = from; other < to; ++other) {
                states[other] = other == k ? KEPT : NONE;
            }
            return k;
        }
        k = best;
    }
}

CLW_KERNEL void peak_spacing(CLW_PARAMS, long count, long distance, global const uchar* leads,
                             global uchar* states) {
    const clw_index k = get_global_id(0);
    if (k >= count || (k > 0 && !leads[k])) {
        return;
    }
    const clw_index first = leads[k] ? k + distance : 0;
    clw_index end = first;
    while (end < count && !leads[end]) {
        ++end;
    }
    end = end < count ? end - distance + 1 : count;
    for (clw_index next = first; next < end; ++next) {
        if (states[next] == OPEN) {
            // The climb may have passed peaks that are still open. Going back over them, the climbs
            // are short.
            const clw_index top = settle(CLW_ARGS, states, next, first, end, distance);
            for (clw_index back = top; back >= next; --back) {
                while (states[back] == OPEN) {
                    settle(CLW_ARGS, states, back, first, end, distance);
                }
            }
            next = top;
        }
    }
}
