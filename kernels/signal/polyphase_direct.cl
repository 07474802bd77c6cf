// A work-item for each output, where no band fits on chip.
CLW_KERNEL void polyphase_direct(CLW_PARAMS, FILTER_PARAMS) {
    const clw_index index = get_global_id(0);
    if (index < outer * outputs * INNER) {
        const clw_index line = index / INNER;
        const clw_index row = line / (clw_index)outputs * INNER + index % INNER;
        store0(index, settled(direct_sum(CLW_ARGS, FILTER_ARGS, row, line % (clw_index)outputs)));
    }
}
