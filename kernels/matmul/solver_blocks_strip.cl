// A work-group has a strip of up to STRIP columns, from which it eliminates a panel's unknowns.
#define LANES {{lanes}}
#define STRIP {{strip}}
#define UNROLL {{unroll}} // nothing on a CPU, where it takes long to build
#define BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define EACH(e, count) for (int e = get_local_id(0); e < (count); e += LANES)

typedef struct {
    long system, left;
    int columns;
} strip_t;

typedef struct {
    element square[PANEL][PANEL]; // the panel's part on the diagonal, by columns
    element x[PANEL][STRIP];      // the strip's rows beside that
} __attribute__((aligned(16))) pivots_t;

typedef struct {
    element at[TILE_ROWS];
} __attribute__((aligned(16))) run_t;

// Of the strips that the columns from `start` on make in all systems.
CLW_INLINE strip_t own_strip(long start, long width) {
    const uint strips = (width - start + STRIP - 1) / STRIP, group = get_group_id(0);
    const long left = start + group % strips * STRIP;
    const strip_t strip = {group / strips, left, min(width - left, (long)STRIP)};
    return strip;
}

CLW_INLINE void load_square(SYSTEMS, long system, long first, local pivots_t* pivots) {
    EACH(e, PANEL * PANEL) {
        pivots->square[e / PANEL][e % PANEL] = AT(first + e % PANEL, first + e / PANEL);
    }
}

// Divides x by the square's upper triangle, or by its lower one with ones on the diagonal.
CLW_INLINE void solve_triangle(const bool is_upper, int columns, local pivots_t* pivots) {
    EACH(j, columns) {
        element x[PANEL];
        UNROLL
        for (int k = 0; k < PANEL; ++k) {
            x[k] = pivots->x[k][j];
        }
        UNROLL
        for (int turn = 0; turn < PANEL; ++turn) {
            const int k = is_upper ? PANEL - 1 - turn : turn;
            x[k] = is_upper ? quotient(x[k], pivots->square[k][k]) : x[k];
            UNROLL
            for (int i = is_upper ? 0 : k + 1; i < (is_upper ? k : PANEL); ++i) {
                x[i] = minus_product(x[i], pivots->square[k][i], x[k]);
            }
        }
        UNROLL
        for (int k = 0; k < PANEL; ++k) {
            pivots->x[k][j] = x[k];
        }
    }
}

CLW_INLINE void store_x(SYSTEMS, strip_t strip, long first, local const pivots_t* pivots) {
    const long system = strip.system;
    EACH(e, strip.columns * PANEL) {
        AT(first + e % PANEL, strip.left + e / PANEL) = pivots->x[e % PANEL][e / PANEL];
    }
}

// Takes AHEAD columns of the panel. The fence keeps all their loads in flight together.
#define AHEAD (64 / (int)sizeof(element))
CLW_INLINE void subtract_columns(global const element* panel, long height, local const element* x,
                                 element sums[TILE_COLUMNS][TILE_ROWS]) {
    run_t runs[AHEAD];
    UNROLL
    for (int k = 0; k < AHEAD; ++k) {
        runs[k] = *(global const run_t*)(panel + k * height);
    }
    mem_fence(CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int k = 0; k < AHEAD; ++k) {
#pragma unroll
        for (int j = 0; j < TILE_COLUMNS; ++j) {
#pragma unroll
            for (int i = 0; i < TILE_ROWS; ++i) {
                sums[j][i] = minus_product(sums[j][i], runs[k].at[i], x[k * STRIP + j]);
            }
        }
    }
}

// Subtracts the panel at `first` times x from so many rows, a tile to a work-item.
CLW_INLINE void subtract(SYSTEMS, strip_t strip, long first, long top, int rows,
                         local const pivots_t* pivots) {
    const long system = strip.system;
    const int tiles_down = rows / TILE_ROWS;
    EACH(tile, tiles_down * (strip.columns / TILE_COLUMNS)) {
        const long row = top + tile % tiles_down * TILE_ROWS;
        const int left = tile / tiles_down * TILE_COLUMNS;
        element sums[TILE_COLUMNS][TILE_ROWS] = {0};
        UNROLL
        for (int k = 0; k < PANEL; k += AHEAD) {
            subtract_columns(&AT(row, first + k), height, &pivots->x[k][left], sums);
        }
        run_t values[TILE_COLUMNS];
#pragma unroll
        for (int j = 0; j < TILE_COLUMNS; ++j) {
            values[j] = *(global const run_t*)&AT(row, strip.left + left + j);
        }
#pragma unroll
        for (int j = 0; j < TILE_COLUMNS; ++j) {
#pragma unroll
            for (int i = 0; i < TILE_ROWS; ++i) {
                values[j].at[i] += sums[j][i];
            }
            *(global run_t*)&AT(row, strip.left + left + j) = values[j];
        }
    }
}
