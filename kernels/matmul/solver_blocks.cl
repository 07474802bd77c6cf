// Large systems, factored in panels of PANEL columns. A system is a scratch matrix of `height` rows
// and `width` columns, stored by columns: a, padded with the identity to whole panels, and then b,
// padded with zeros to whole tiles.
#define PANEL {{panel}}
#define TILE_ROWS {{tile_rows}}
#define TILE_COLUMNS {{tile_columns}}
#define SYSTEMS global element *scratch, long height, long width
#define AT(i, j) scratch[(system * width + (j)) * height + (i)]

// A panel's swaps of rows as moves that can all be made at once. Rows count from the panel's top.
typedef struct {
    int top_from[PANEL];   // row k is what this row was
    int lower[PANEL];      // a row below the top ones that changes, or 0
    int lower_from[PANEL]; // and what it was
} moves_t;

CLW_INLINE int swapped(int row, int one, int other) {
    return row == one ? other : row == other ? one : row;
}

// In turn, each row k was swapped with row swaps[k].
CLW_INLINE void write_moves(local const int* swaps, int lane, int lanes, global moves_t* moves) {
    for (int k = lane; k < PANEL; k += lanes) {
        int top = k, lower = swaps[k];
        bool is_new = swaps[k] >= PANEL;
        for (int turn = PANEL - 1; turn >= 0; --turn) {
            top = swapped(top, turn, swaps[turn]);
            lower = swapped(lower, turn, swaps[turn]);
            is_new &= turn >= k || swaps[turn] != swaps[k];
        }
        moves->top_from[k] = top;
        moves->lower[k] = is_new ? swaps[k] : 0;
        moves->lower_from[k] = lower;
    }
}
