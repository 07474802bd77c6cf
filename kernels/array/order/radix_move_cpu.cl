// One work-item moves the keys of a segment, one after another.
CLW_KERNEL void radix_move(CLW_PARAMS, long count, long size, long segments, int shift, long batch,
                           long batches, global const place_t* in_batch,
                           global const place_t* before_batch, global const place_t* totals,
                           global const key_t* keys, global key_t* moved_keys,
                           global const place_t* origins, global place_t* moved_origins) {
    const clw_index number = get_group_id(0);
    const segment_t own = segment_of(number, count, size, segments);
    place_t next[DIGITS];
    place_t lesser = 0;
    for (int digit = 0; digit < DIGITS; ++digit) {
        next[digit] = lesser + in_batch[number * DIGITS + digit] +
                      before_batch[(own.line * batches + own.segment / batch) * DIGITS + digit];
        lesser += totals[own.line * DIGITS + digit];
    }
    for (clw_index k = own.first; k < own.end; ++k) {
        const key_t key = key_at(CLW_ARGS, keys, shift == 0, count, own.line, k);
        const place_t origin = GIVES_ORIGINS && shift > 0 ? origins[own.line * count + k] : k;
        const place_t to = next[digit_of(key, shift)]++;
        if (shift == {{last_shift}}) {
            give(CLW_ARGS, own.line, to, key, origin);
        } else {
            moved_keys[own.line * count + to] = key;
            if (GIVES_ORIGINS) {
                moved_origins[own.line * count + to] = origin;
            }
        }
    }
}
