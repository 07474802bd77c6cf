// On a CPU each operand is first copied to real panels, as [matrix, panel, k, line in the panel].
#define PANEL(side) ((side) == A ? {{panel_a}} : {{panel_b}})
#define PANELS(side) CEIL_DIV(LINES(side) * REAL_LINES(side), PANEL(side))
#define DEPTH {{depth}} // of k at a time, so that a panel of B stays in the first cache

INLINE clw_index panel_start(PARAMS, const int side, clw_index matrix, clw_index panel,
                             clw_index k) {
    return ((matrix * PANELS(side) + panel) * K + k) * PARTS * PANEL(side);
}
