// Both passes in one launch, so that the data between them stays in the cache.
//
// The slabs form blocks of {{tiles}} tiles. The work-group with ticket t does tile t of the first
// pass, then tile t - {{lag}} of the second. `between` is a ring of {{ring}} blocks. counts[2 b + 1]
// and counts[2 b + 2] count block b's finished tiles of each pass. A work-group waits only for
// lower tickets, which are already running, so it cannot deadlock.
CLW_INLINE void wait_for(global uint* count) {
    if (get_local_id(0) == 0)
        while (acquire(count) < {{tiles}}) {}
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

CLW_INLINE void announce(global uint* count) {
    if (get_local_id(0) == 0) release(count);
}

CLW_KERNEL void fft_two_passes(PASS_PARAMS, global const cplx* restrict table_a,
                               global const cplx* restrict table_b, global uint* counts, long slabs) {
    local uint4 scratch[{{scratch_quads}}];
    local int ticket;
    if (get_local_id(0) == 0) ticket = atomic_inc(counts);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int a = ticket, b = a - {{lag}};
    const int blocks = ((clw_index)slabs + {{block_slabs}} - 1) / {{block_slabs}};

    const int block_a = a / {{tiles}};
    if (block_a < blocks) {
        const clw_index slab = (clw_index)block_a * {{block_slabs}};
        const clw_index first = slab * {{columns_a}} + a % {{tiles}} * {{width_a}};
        const clw_index limit = min(slab + {{block_slabs}}, (clw_index)slabs) * {{columns_a}};
        if (block_a >= {{ring}}) wait_for(counts + 2 * (block_a - {{ring}}) + 2);
        // Each tile's barrier is inside its branch. After the branch, PoCL would let every work-item
        // store where the first one does.
        if (first < limit) {
            pass0_tile(PASS_ARGS, table_a, (local uchar*)scratch, first, limit);
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
        announce(counts + 2 * block_a + 1);
    }
    if (b >= 0) {
        const int block_b = b / {{tiles}};
        const clw_index slab = (clw_index)block_b * {{block_slabs}};
        const clw_index first = slab * {{columns_b}} + b % {{tiles}} * {{width_b}};
        const clw_index limit = min(slab + {{block_slabs}}, (clw_index)slabs) * {{columns_b}};
        wait_for(counts + 2 * block_b + 1);
        if (first < limit) {
            pass1_tile(PASS_ARGS, table_b, (local uchar*)scratch, first, limit);
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
#if {{discards}}
        enum { line = 128 / sizeof(cplx) };
        for (int at = get_local_id(0) * line; at < min(limit - first, (clw_index){{width_b}}) * {{length_b}}; at += get_local_size(0) * line)
            discard_line(between + (clw_uindex)first % {{ring_rows}} * {{length_b}} + at);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
        announce(counts + 2 * block_b + 2);
    }
}
