// Brings the columns after the panel at `first` up to date.
CLW_KERNEL void solver_blocks_update(CLW_PARAMS, SYSTEMS, long first,
                                     global const moves_t* restrict moves) {
    local pivots_t pivots;
    const strip_t strip = own_strip(first + PANEL, width);
    const long system = strip.system;
#if IS_CHOLESKY
    const long top = strip.left / PANEL * PANEL;
    EACH(e, PANEL * STRIP) {
        pivots.x[e / STRIP][e % STRIP] = conjugate(AT(strip.left + e % STRIP, first + e / STRIP));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    local element moved[STRIP * PANEL];
    const long top = first + PANEL;
    EACH(e, strip.columns * PANEL) {
        const int k = e % PANEL, j = e / PANEL;
        pivots.x[k][j] = AT(first + moves[system].top_from[k], strip.left + j);
        moved[e] = AT(first + moves[system].lower_from[k], strip.left + j);
    }
    load_square(scratch, height, width, system, first, &pivots);
    barrier(BOTH_FENCES);
    EACH(e, strip.columns * PANEL) {
        const int lower = moves[system].lower[e % PANEL];
        if (lower != 0) {
            AT(first + lower, strip.left + e / PANEL) = moved[e];
        }
    }
    solve_triangle(false, strip.columns, &pivots);
    barrier(BOTH_FENCES);
    store_x(scratch, height, width, strip, first, &pivots);
#endif
    subtract(scratch, height, width, strip, first, top, height - top, &pivots);
}
