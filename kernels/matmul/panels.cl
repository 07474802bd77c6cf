// On a CPU each operand is first copied to real panels, as [matrix, panel, strip of k], padded with
// zeros. Within a strip, A is [line, k] and B is [k, line].
#define PANEL(side) ((side) == A ? {{panel_a}} : {{panel_b}})
#define PANELS(side) CEIL_DIV(LINES(side) * REAL_LINES(side), PANEL(side))
#define TERMS (STRIP * PARTS) // the real terms of a sum in one strip

// k is a multiple of STRIP.
INLINE clw_index panel_start(PARAMS, const int side, clw_index matrix, clw_index panel,
                             clw_index k) {
    return ((matrix * PANELS(side) + panel) * (CEIL_DIV(K, STRIP) * STRIP) + k) * PARTS * PANEL(side);
}
