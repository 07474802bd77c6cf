// A search for the element of some rank in a line is a pair: the first key of the range that holds
// the element, and its rank in that range. This narrows each search to one of its 256 bins.
// After the last pass the range is one key, and its value is stored in place of the pair.
#define SEARCHES {{searches}}

CLW_KERNEL void next_ranges(CLW_PARAMS, long count, int shift, global const long* ranks) {
    const clw_index number = get_global_id(0);
    if (number >= count) {
        return;
    }
#if {{is_first}}
    const clw_index histogram = number / SEARCHES;
    const ulong start = 0, rank = ranks[number % SEARCHES];
#else
    const clw_index histogram = number;
    const ulong start = load1(2 * number), rank = load1(2 * number + 1);
#endif
    ulong end = 0, before = 0, bin = 0;
#pragma unroll 16
    for (int k = 0; k < 256; ++k) {
        end += load0(histogram * 256 + k);
        bin += end <= rank;
        before = end <= rank ? end : before;
    }
#if {{is_last}}
    store0(number, value_of(start + bin));
#else
    store0(2 * number, start + (bin << shift));
    store0(2 * number + 1, rank - before);
#endif
}
