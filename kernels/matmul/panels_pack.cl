INLINE void pack_panel(PARAMS, const int side, clw_index job, global R* restrict packed) {
    const int lines = PANEL(side) / REAL_LINES(side);
    const clw_index panel = job % PANELS(side);
    const clw_index begin = job / PANELS(side) % CEIL_DIV(K, DEPTH) * DEPTH;
    const clw_index matrix = job / PANELS(side) / CEIL_DIV(K, DEPTH);
    for (clw_index k = begin; k < min(begin + DEPTH, K); ++k) {
        global R* to = packed + panel_start(ARGS, side, matrix, panel, k);
        T block[PANEL(A) + PANEL(B)];
        load_block(ARGS, side, matrix, panel * lines, k, lines, 1, RAGGED(side, lines), block);
        UNROLL_INLINED
        for (int e = 0; e < PARTS * PANEL(side); ++e) {
            const int line = e % PANEL(side);
            to[e] = real_entry(side, block[line / REAL_LINES(side)], line % REAL_LINES(side),
                               e / PANEL(side));
        }
    }
}

CLW_KERNEL void matmul_pack(PARAMS, global R* restrict packed_a, global R* restrict packed_b,
                            long jobs_a) {
    const clw_index job = get_group_id(0);
    if (job < jobs_a) {
        pack_panel(ARGS, A, job, packed_a);
    } else {
        pack_panel(ARGS, B, job - jobs_a, packed_b);
    }
}
