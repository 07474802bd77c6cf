// Running sums of one block of a stream, which is [outer, count, inner]. A lane is one outer index
// and one column. Its rows form groups of GROUP_ROWS, counted from the stream's start. A sum is that
// of the earlier groups, plus its own group's rows added in order. So no bit depends on where the
// blocks begin, and no row waits for its group to fill.
//
// The state is [3, lanes]: the sum of the whole groups, what rounding left out of that, and the
// sum of the open group.
#define GROUP_ROWS {{group_rows}}

enum { SUM_GROUPS, JOIN_GROUPS, SUM_ROWS };

// `sums` has two values for each group of each lane. SUM_GROUPS leaves the group's own sum in the
// first, and JOIN_GROUPS replaces both with the sum of the earlier groups.
CLW_KERNEL void stream_sums(CLW_PARAMS, int pass, long lanes, long count, long inner, long groups,
                            global const input_t* x, global const long* rows_before,
                            global const total_t* before, global total_t* sums, global total_t* y,
                            global long* rows_after, global total_t* after) {
    const long lane = get_global_id(0) % lanes, group = get_global_id(0) / lanes;
    const long skipped = *rows_before % GROUP_ROWS;
    if (group >= (pass == JOIN_GROUPS ? 1 : groups)) {
        return;
    }
    global total_t* own = sums + 2 * (group * lanes + lane);
    if (pass == JOIN_GROUPS) {
        total_t sum = before[lane], lost = before[lanes + lane];
        for (long whole = (skipped + count) / GROUP_ROWS; whole > 0; --whole, own += 2 * lanes) {
            const total_t term = own[0], next = combine(sum, term);
            own[0] = sum;
            own[1] = lost;
#if {{rounds}}
            const total_t taken = next - sum;
            lost = isfinite(next) ? lost + ((sum - (next - taken)) + (term - taken)) : (total_t)0;
#endif
            sum = next;
        }
        after[2 * lanes + lane] = own[0];
        after[lane] = own[0] = sum;
        after[lanes + lane] = own[1] = lost;
        if (lane == 0) {
            *rows_after = *rows_before + count;
        }
        return;
    }
    const long first = max(group * GROUP_ROWS - skipped, 0L);
    const long end = min((group + 1) * GROUP_ROWS - skipped, count);
    const long start = lane / inner * count * inner + lane % inner;
    total_t sum = group == 0 ? before[2 * lanes + lane] : (total_t)0;
    if (pass == SUM_GROUPS) {
        for (long row = first; row < end; ++row) {
            sum = combine(sum, lift(x[start + row * inner], 0));
        }
        own[0] = sum;
        return;
    }
    const total_t earlier = own[0], lost = own[1];
    for (long row = first; row < end; ++row) {
        sum = combine(sum, lift(x[start + row * inner], 0));
        y[start + row * inner] = combine(earlier, combine(lost, sum));
    }
}
