{
    const int share = ticket - {{delay}}, block = share / groups;
    if (share >= 0 && block < blocks) {
        if ({{index}} > 0) wait_for(FINISHED(block, {{index}} - 1));
        else if (!in_place && block >= ring_blocks) wait_for(FINISHED(block - ring_blocks, passes - 1));
        const clw_index start = (clw_index)block * block_slabs, count = min((clw_index)block_slabs, (clw_index)slabs - start);
        const clw_index shift = ((clw_index)(block % ring_blocks) * block_slabs - start) * slab;
        const bool swapped = block / ring_blocks % 2;
#pragma unroll 1
        for (int turn = 0; turn < {{turns}}; ++turn) {
            const int tile = share % groups * {{turns}} + turn;
            const clw_index first = start * {{columns}} + tile * {{width}};
            const clw_index limit = {{spans_slabs}} ? first + count - tile / {{columns}} * {{width}} : (start + count) * {{columns}};
            // Each tile's barrier is inside its branch. After the branch, PoCL would let every
            // work-item store where the first one does.
            if (first < limit) {
                {{pass}}_tile(PASS_ARGS, {{pass}}_table, (local uchar*)scratch, first, limit);
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#if {{discarded}} > 0
                // The rows that the last pass has read need not go back to memory.
                enum { line = 128 / sizeof(cplx), lines = {{discarded}} / line };
                for (int at = get_local_id(0); at < min(limit - first, (clw_index){{width}}) * lines; at += get_local_size(0))
                    discard_line({{pass}}_source(PASS_ARGS, first, at / lines, at % lines * line));
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
            }
        }
        if (get_local_id(0) == 0 && (!in_place || {{index}} < passes - 1)) release(FINISHED(block, {{index}}));
    }
}
