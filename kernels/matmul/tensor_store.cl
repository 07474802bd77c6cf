// How a work-group stores a tile's sums. `spare` has SPARE_SUMS of local memory.
#if {{by_rows}}
// As tensor_wgmma.cl leaves them, a warp's store would reach 32 bytes in each of 8 rows. So it
// passes 16 rows of 32 sums at a time through local memory, and stores whole cache lines.
#define SPARE_SUMS (8 * 16 * 32)
#if ONE_SLICE
#define WIDE (STORE_WIDTH * PARTS) // sums in one store
#else
#define WIDE PARTS
#endif

// Free of bank conflicts, both for pairs in 4 rows and along a row.
INLINE int spare_place(int row, int column) {
    return row * 32 + (column ^ row % 4 * 8);
}

INLINE void store_tile(STORE_PARAMS, tile_t tile, const R* sums, local R* spare) {
    typedef struct {
        T run[WIDE / PARTS];
    } __attribute__((aligned(WIDE * sizeof(R)))) wide_t;
    const uint lane = get_local_id(0) % 32, top = get_local_id(0) / 32 * 16;
#pragma unroll
    for (int part = 0; part < SUMS / 16; ++part) {
#pragma unroll
        for (int e = 0; e < 16; e += 2) {
            const int2 place = place_of(e);
            *(local float2*)(spare + spare_place(place.x, place.y)) =
                (float2)(sums[part * 16 + e], sums[part * 16 + e + 1]);
        }
        join_warp();
#pragma unroll 4
        for (int down = 0; down < 16; down += WIDE) {
            const uint row = top + down + lane * WIDE / 32, column = lane * WIDE % 32;
            const wide_t wide = *(local const wide_t*)(spare + spare_place(row, column));
            store_sums(STORE_ARGS, tile.batch, tile.slice, tile.row * TILE(A) + row,
                       (clw_uindex)(tile.column * TILE(B) + part * 32 + column) / PARTS,
                       WIDE / PARTS, wide.run);
        }
        join_warp();
    }
}
#else
#define SPARE_SUMS 1

// Sums e and e + NEIGHBOUR are neighbours in a row.
#define NEIGHBOUR (FIRST == B ? 2 : 1)

INLINE void store_tile(STORE_PARAMS, tile_t tile, const R* sums, local R* spare) {
#pragma unroll
    for (int pair = 0; pair < SUMS / 2; ++pair) {
        const int e = pair / NEIGHBOUR * 2 * NEIGHBOUR + pair % NEIGHBOUR;
        const int2 place = place_of(e);
#if PARTS == 2
        const T run[1] = {(T)(sums[e], sums[e + NEIGHBOUR])};
#else
        const T run[2] = {sums[e], sums[e + NEIGHBOUR]};
#endif
        store_sums(STORE_ARGS, tile.batch, tile.slice, tile.row * TILE(A) + place.x,
                   (clw_uindex)(tile.column * TILE(B) + place.y) / PARTS, 2 / PARTS, run);
    }
}
#endif
