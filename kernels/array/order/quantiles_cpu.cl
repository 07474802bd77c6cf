// A work-item takes some lines in turn. It keeps the keys that may have the wanted rank, and
// thins them out with a histogram over their range, until a few are left to sort.
#define FEW 16

// Returns the keys of this rank and of the next, if there is a next. It reorders `keys`.
CLW_INLINE void select_pair(global key_t* keys, uint count, uint rank, key_t* low, key_t* high) {
    key_t above = LAST_KEY; // the least of the dropped keys, once the next rank is among them
    while (count > FEW) {
        key_t least = LAST_KEY, most = 0;
        for (uint k = 0; k < count; ++k) {
            least = min(least, keys[k]);
            most = max(most, keys[k]);
        }
        if (least == most) {
            *low = least;
            *high = rank + 1 < count ? least : above;
            return;
        }
        const int shift = max(8 * (int)sizeof(key_t) - (int)clz(most - least) - 8, 0);
        uint bins[256] = {0};
        for (uint k = 0; k < count; ++k) {
            ++bins[(keys[k] - least) >> shift];
        }
        uint bin = 0;
        for (; rank >= bins[bin]; ++bin) {
            rank -= bins[bin];
        }
        if (rank + 1 == bins[bin]) {
            for (uint k = 0; k < count; ++k) {
                above = min(above, (keys[k] - least) >> shift > bin ? keys[k] : LAST_KEY);
            }
        }
        uint kept = 0;
        for (uint k = 0; k < count; ++k) {
            const key_t key = keys[k];
            keys[kept] = key;
            kept += (key - least) >> shift == bin;
        }
        count = kept;
    }
    key_t few[FEW], ordered[FEW + 1];
    for (uint k = 0; k < FEW; ++k) {
        few[k] = k < count ? keys[k] : LAST_KEY;
    }
    for (uint k = 0; k < count; ++k) {
        uint place = 0;
        for (uint j = 0; j < FEW; ++j) {
            place += (few[j] < few[k]) | ((few[j] == few[k]) & (j < k));
        }
        ordered[place] = few[k];
    }
    ordered[count] = above;
    *low = ordered[rank];
    *high = ordered[rank + 1];
}

CLW_KERNEL void quantiles(CLW_PARAMS, long lines, long count, int wanted, global const long* ranks,
                          global const result_t* weights, global key_t* restrict scratch) {
    const long item = get_global_id(0), items = get_global_size(0);
    global key_t* keys = scratch + item * count;
    for (clw_index line = item * lines / items; line < (item + 1) * lines / items; ++line) {
        for (int q = 0; q < wanted; ++q) {
            int nans = 0;
            for (clw_index k = 0; k < (clw_index)count; ++k) {
                const value_t x = value_at(CLW_ARGS, line, k);
                nans |= is_nan(x);
                keys[k] = key_of(x);
            }
            key_t low, high;
            select_pair(keys, count, ranks[q], &low, &high);
            give(CLW_ARGS, q, line, low, high, weights[q], nans);
        }
    }
}
