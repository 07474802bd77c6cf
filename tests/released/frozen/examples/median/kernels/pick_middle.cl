// The median is the largest key with at most half of the window below it. It is found bit by bit.
CLW_KERNEL void pick_middle(CLW_PARAMS, global const uint* keys, long rows, long length) {
    const long k = get_global_id(0);
    if (k >= rows * length) return;
    global const uint* window = keys + k + k / length * ({{size}} - 1);
    uint key = 0;
    for (uint bit = 0x80000000u; bit != 0; bit >>= 1) {
        int below = 0;
        for (int j = 0; j < {{size}}; ++j) below += window[j] < (key | bit);
        if (below <= {{size}} / 2) key |= bit;
    }
    store0(k, as_float(key >> 31 ? key & 0x7FFFFFFFu : ~key));
}
