// One work-item makes block_a x block_b patches of the result. A patch is a panel of A times a
// panel of B, and fills the vector registers.
#define MOST_PATCHES {{most_patches}}
#define CHAIN 64 // terms after which a patch's sums move to its totals
typedef {{vector}} vector_t;
#define VECTORS (PANEL(B) * (int)sizeof(R) / (int)sizeof(vector_t))
#define PATCH (PANEL(A) * VECTORS)

INLINE void add_chain(global const R* a, global const vector_t* b, int terms,
                      local vector_t* totals) {
    vector_t sums[PATCH];
#pragma unroll
    for (int e = 0; e < PATCH; ++e) {
        sums[e] = 0;
    }
#pragma unroll 2
    for (int d = 0; d < terms; ++d, a += PANEL(A), b += VECTORS) {
#pragma unroll
        for (int e = 0; e < PATCH; ++e) {
            sums[e] = MAD((vector_t)a[e / VECTORS], b[e % VECTORS], sums[e]);
        }
    }
#pragma unroll
    for (int e = 0; e < PATCH; ++e) {
        totals[e] += sums[e];
    }
}

INLINE void add_patch(global const R* a, global const R* b, int terms, local vector_t* totals) {
    for (int d = 0; d < terms; d += CHAIN) {
        add_chain(a + d * PANEL(A), (global const vector_t*)(b + d * PANEL(B)),
                  min(terms - d, CHAIN), totals);
    }
}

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
    for (int j = 0; j < PANEL(B) / PARTS; j += STRIP) {
        store_sums(STORE_ARGS, tile.batch, tile.slice, row, panel * (PANEL(B) / PARTS) + j, STRIP,
                   run.elements + j);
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
            for (int i = 0; i < count_a; ++i) {
                add_patch(packed_a + panel_start(ARGS, A, matrix_a, first_a + i, k),
                          packed_b + panel_start(ARGS, B, matrix_b, first_b + j, k),
                          min(end - k, (clw_index)DEPTH) * PARTS,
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
