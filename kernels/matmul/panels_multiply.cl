// One work-item makes block_a x block_b patches of the result. A patch is a panel of A times a
// panel of B, and fills the vector registers.
#define MOST_PATCHES {{most_patches}}
#define DEPTH {{depth}} // of k at a time, so that a panel of B stays in the first cache
#define PIECE(side) (DEPTH * PARTS * PANEL(side)) // the reals of a panel over that depth
#define LINE (64 / (int)sizeof(R))                // the reals in a cache line
#define FETCHED (DEPTH / STRIP * LINE)            // the reals of each operand that a patch fetches
#define CHAIN 64 // terms after which a patch's sums move to its totals
typedef {{vector}} vector_t;
#define VECTORS (PANEL(B) * (int)sizeof(R) / (int)sizeof(vector_t))
#define PATCH (PANEL(A) * VECTORS)

// Each strip also fetches one cache line of the panels that come next, from `next_a` and `next_b` on.
// Without `volatile`, LLVM would keep the totals in registers that it has to spill.
INLINE void add_patch(global const R* a, global const vector_t* b, int strips,
                      global const R* next_a, global const R* next_b, volatile local vector_t* totals) {
#pragma nounroll
    for (; strips > 0; strips -= CHAIN / TERMS) {
        vector_t sums[PATCH];
#pragma unroll
        for (int e = 0; e < PATCH; ++e) {
            sums[e] = 0;
        }
#pragma nounroll
        for (int strip = min(strips, CHAIN / TERMS); strip > 0; --strip) {
            clw_prefetch(next_a);
            clw_prefetch(next_b);
#pragma unroll
            for (int t = 0; t < TERMS; ++t) {
#pragma unroll
                for (int e = 0; e < PATCH; ++e) {
                    sums[e] = MAD((vector_t)a[e / VECTORS * TERMS + t],
                                  b[t * VECTORS + e % VECTORS], sums[e]);
                }
            }
            a += PANEL(A) * TERMS, b += VECTORS * TERMS, next_a += LINE, next_b += LINE;
        }
#pragma unroll
        for (int e = 0; e < PATCH; ++e) {
            totals[e] += sums[e];
        }
    }
}

#if ONE_SLICE && !SWAPPED
INLINE void fetch_result(PARAMS, clw_index batch, clw_index row, clw_index panel) {
#pragma nounroll
    for (int i = 0; i < PANEL(A); ++i) {
#pragma unroll
        for (int x = 0; x < PANEL(B); x += LINE) {
            store0_soon(batch, row + i, (panel * PANEL(B) + x) / PARTS);
        }
    }
}
#endif

INLINE void store_row(STORE_PARAMS, tile_t tile, clw_index row, clw_index panel,
                      local const vector_t* totals) {
    union {
        vector_t vectors[VECTORS];
        T elements[PANEL(B) / PARTS];
    } run;
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) {
        run.vectors[v] = totals[v];
    }
    const int count = PANEL(B) / PARTS;
    const clw_index first = panel * count;
    if (N_UNIT % STRIP != 0 && first + count > N) {
#pragma nounroll
        for (int j = 0; j < count; ++j) {
            store_sums(STORE_ARGS, tile.batch, tile.slice, row, first + j, 1, run.elements + j);
        }
        return;
    }
    for (int j = 0; j < count; j += STRIP) {
        store_sums(STORE_ARGS, tile.batch, tile.slice, row, first + j, STRIP, run.elements + j);
    }
}

CLW_KERNEL void matmul_panels(STORE_PARAMS, global const R* restrict packed_a,
                              global const R* restrict packed_b, int block_a, int block_b) {
    local vector_t totals[MOST_PATCHES * PATCH];
    const tile_t tile =
        LOCATE(get_group_id(0), CEIL_DIV(PANELS(A), block_a), CEIL_DIV(PANELS(B), block_b));
    const clw_index first_a = tile.row * block_a, first_b = tile.column * block_b;
    const int count_a = min(PANELS(A) - first_a, (clw_index)block_a);
    const int count_b = min(PANELS(B) - first_b, (clw_index)block_b);
    const clw_index matrix_a = MATRIX_OF(A, tile.batch), matrix_b = MATRIX_OF(B, tile.batch);
    const clw_index end = min((tile.slice + 1) * SLICE_LENGTH, K);

    for (int e = 0; e < count_b * block_a * PATCH; ++e) {
        totals[e] = 0;
    }
    for (clw_index k = tile.slice * SLICE_LENGTH; k < end; k += DEPTH) {
        for (int j = 0; j < count_b; ++j) {
            global const R* const b = packed_b + panel_start(ARGS, B, matrix_b, first_b + j, k);
            global const R* const next_b =
                packed_b + (j + 1 < count_b ? panel_start(ARGS, B, matrix_b, first_b + j + 1, k)
                                            : panel_start(ARGS, B, matrix_b, first_b, k) + PIECE(B));
            for (int i = 0; i < count_a; ++i) {
                global const R* const a = packed_a + panel_start(ARGS, A, matrix_a, first_a + i, k);
#if ONE_SLICE && !SWAPPED
                if (k + DEPTH >= end) {
                    fetch_result(ARGS, tile.batch, (first_a + i) * PANEL(A), first_b + j);
                }
#endif
                add_patch(a, (global const vector_t*)b, CEIL_DIV(min(end - k, (clw_index)DEPTH), STRIP),
                          a + PIECE(A) + j * FETCHED % PIECE(A), next_b + i * FETCHED % PIECE(B),
                          totals + (j * block_a + i) * PATCH);
            }
        }
    }
    for (int row = 0; row < count_a * PANEL(A); ++row) {
        for (int j = 0; j < count_b; ++j) {
            store_row(STORE_ARGS, tile, first_a * PANEL(A) + row, first_b + j,
                      totals + j * block_a * PATCH + row * VECTORS);
        }
    }
}
