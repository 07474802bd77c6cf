// Substitution in the columns of b, from the last panel to the first.
CLW_KERNEL void solver_blocks_back(CLW_PARAMS, SYSTEMS) {
    local pivots_t pivots;
    const strip_t strip = own_strip(height, width);
    const long system = strip.system;
    for (long first = height - PANEL; first >= 0; first -= PANEL) {
        EACH(e, strip.columns * PANEL) {
            pivots.x[e % PANEL][e / PANEL] = AT(first + e % PANEL, strip.left + e / PANEL);
        }
        load_square(scratch, height, width, system, first, &pivots);
        barrier(BOTH_FENCES);
        solve_triangle(true, strip.columns, &pivots);
        barrier(CLK_LOCAL_MEM_FENCE);
        store_x(scratch, height, width, strip, first, &pivots);
        subtract(scratch, height, width, strip, first, 0, first, &pivots);
        barrier(BOTH_FENCES);
    }
}
