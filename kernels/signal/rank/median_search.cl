// Medians of large windows. A work-item takes a run of results. It finds the first bit by bit.
// Each further median is near the one before, and it walks there, one distinct key at a time.
#define HALF (ROWS * SIZE / 2)

typedef struct {
    global const key_t* keys;
    global const long* lengths;
    clw_index lines, columns, line;
} source_t;

CLW_INLINE global const key_t* row_of(source_t source, int row) {
    const clw_index line = line_of_row(source.line, row, source.lengths);
    return source.keys + (line >= 0 ? line : source.lines) * source.columns * RUN;
}

// The median is the largest key with at most half of the window below it.
CLW_INLINE key_t median_by_bits(source_t source, clw_index first) {
    key_t median = 0;
    for (key_t bit = TOP_BIT; bit != 0; bit >>= 1) {
        int below = 0;
        for (int row = 0; row < ROWS; ++row) {
            global const key_t* keys = row_of(source, row);
            for (int k = 0; k < SIZE; ++k) {
                below += keys[place_of(first + k, source.columns)] < (median | bit);
            }
        }
        median |= below <= HALF ? bit : 0;
    }
    return median;
}

CLW_INLINE key_t median_near(source_t source, clw_index first, key_t guess) {
    for (;;) {
        int below = 0, above = 0;
        // The gaps to the nearest keys. Those on the wrong side wrap round to larger numbers.
        key_t gap_down = ~(key_t)0, gap_up = ~(key_t)0;
        for (int row = 0; row < ROWS; ++row) {
            global const key_t* keys = row_of(source, row);
            for (int k = 0; k < SIZE; ++k) {
                const key_t key = keys[place_of(first + k, source.columns)];
                below += key < guess;
                above += key > guess;
                gap_down = min(gap_down, guess - 1 - key);
                gap_up = min(gap_up, key - 1 - guess);
            }
        }
        guess = below > HALF ? guess - 1 - gap_down : above > HALF ? guess + 1 + gap_up : guess;
        if (max(below, above) <= HALF + 1) {
            return guess;
        }
    }
}

CLW_KERNEL void median_search(CLW_PARAMS, long lines, long length, long columns,
                              global const long* lengths, global const key_t* keys) {
    const clw_index runs = (length + RUN - 1) / RUN, item = get_global_id(0);
    const source_t source = {keys, lengths, lines, columns, item / runs};
    const clw_index first = item % runs * RUN;
    if (source.line >= lines) {
        return;
    }
    key_t median = median_by_bits(source, first);
    for (clw_index k = first; k < min(first + RUN, (clw_index)length); ++k) {
        median = median_near(source, k, median);
        give(CLW_ARGS, source.line, k, median);
    }
}
