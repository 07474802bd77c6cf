// Fills WORDS of local memory, and has each work-item check words that another one wrote.
kernel void probe(global uint* result) {
    local uint words[WORDS];
    const uint item = get_local_id(0), items = get_local_size(0);
    for (uint k = item; k < WORDS; k += items) words[k] = k * 2654435761u;
    if (item == 0) *result = 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (uint k = items - 1 - item; k < WORDS; k += items)
        if (words[k] != k * 2654435761u) *result = 0;
}
