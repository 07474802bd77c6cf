// Fills the band's table.
CLW_KERNEL void polyphase_table(CLW_PARAMS, FILTER_PARAMS, global real_t* table) {
    const int entry = get_global_id(0);
    if (entry < GROUPS * WINDOW * WIDTH) {
        const int group = entry / (WINDOW * WIDTH);
        const long output = group * WIDTH + entry % WIDTH;
        const long input =
            period_start(offset, 0) + window_start(offset, group) + entry / WIDTH % WINDOW;
        table[entry] = tap_at(FILTER_ARGS, output * DOWN + offset - input * UP);
    }
}
