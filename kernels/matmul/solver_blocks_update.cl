// Subtracts the product of the panel's columns and rows at `first` from a box that begins at
// (top, left). A work-item has one tile of it.
typedef struct {
    element at[TILE_ROWS];
} __attribute__((aligned(16))) Strip;

CLW_KERNEL void solver_blocks_update(CLW_PARAMS, SYSTEMS, long items, long first, long top,
                                     long left, long tiles_down, long tiles_across) {
    const long item = get_global_id(0), strip = item / tiles_down, system = strip / tiles_across;
    const long row = top + item % tiles_down * TILE_ROWS;
    const long column = left + strip % tiles_across * TILE_COLUMNS;
    if (item >= items || row + TILE_ROWS <= (IS_CHOLESKY ? column : 0)) {
        return;
    }
    element sums[TILE_COLUMNS][TILE_ROWS] = {0};
    for (long k = first; k < first + PANEL; ++k) {
        const Strip lower = *(global const Strip*)&AT(row, k);
#pragma unroll
        for (int j = 0; j < TILE_COLUMNS; ++j) {
            const element upper = IS_CHOLESKY ? conjugate(AT(column + j, k)) : AT(k, column + j);
#pragma unroll
            for (int i = 0; i < TILE_ROWS; ++i) {
                sums[j][i] = minus_product(sums[j][i], lower.at[i], upper);
            }
        }
    }
#pragma unroll
    for (int j = 0; j < TILE_COLUMNS; ++j) {
        Strip values = *(global const Strip*)&AT(row, column + j);
#pragma unroll
        for (int i = 0; i < TILE_ROWS; ++i) {
            values.at[i] += sums[j][i];
        }
        *(global Strip*)&AT(row, column + j) = values;
    }
}
