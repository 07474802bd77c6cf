// A work-group makes one tile from packed bytes, which the copy engine brings to a ring of stages.
// The last warp to leave a stage orders that stage's next pieces.
#define TRIANGLE {{triangle}} // whether only the tiles on and below the diagonal are made
#define SLICED {{sliced}}     // whether several work-groups add to each total, in 64 bits
#define SIGN(side) (((side) == A ? {{conjugate_a}} : {{conjugate_b}}) ? -1 : 1)

#if SLICED
#define PUT_PARAMS PARAMS, global long* totals
#define PUT_ARGS ARGS, totals
#else
#define PUT_PARAMS STORE_PARAMS
#define PUT_ARGS STORE_ARGS
#endif

typedef struct {
    local strip_t* stages;
    local ulong* signals;
    global const strip_t* pieces[2]; // the first of each operand
    int strips[2];                   // what each piece has of real lines; none for a second copy
    int steps;
} ring_t;

INLINE void order(const ring_t* ring, uint step) {
    if (step < ring->steps) {
        local ulong* signal = ring->signals + step % STAGES;
        expect_strips(signal, ring->strips[A] + ring->strips[B]);
#pragma unroll
        for (int side = A; side <= B; ++side) {
            if (ring->strips[side] > 0) {
                copy_strips(ring->stages + (step % STAGES * 2 + side) * PIECE,
                            ring->pieces[side] + step * PIECE, ring->strips[side], signal);
            }
        }
    }
}

INLINE int strips_of(clw_index lines_left) {
    return min((clw_index)TILE_LINES, CEIL_DIV(lines_left, 8) * 8) * PARTS * 8;
}

INLINE void put(PUT_PARAMS, clw_index batch, clw_index row, clw_index column, total_t total) {
#if SLICED
    if (row < M && column < N) {
#pragma unroll
        for (int part = 0; part < PARTS; ++part) {
            asm volatile("red.global.add.u64 [%0], %1;"
                         :: "l"((ulong)(totals + ((batch * M + row) * N + column) * PARTS + part)),
                            "l"(((long*)&total)[part]) : "memory");
        }
    }
#else
    const T sum = ROUNDED(total);
    store_sums(STORE_ARGS, batch, 0, row, column, 1, &sum);
#endif
}

INLINE void put_tile(PUT_PARAMS, tile_t tile, const int* d) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
#if PARTS == 2
        if (e % 8 >= 2) {
            continue;
        }
        // The imaginary part of the row is 2 sums further, and that of the column 4.
        const total_t total = (total_t)((long)d[e] - SIGN(A) * SIGN(B) * (long)d[e + 6],
                                        SIGN(A) * (long)d[e + 2] + SIGN(B) * (long)d[e + 4]);
        const total_t mirrored = (total_t)(total.x, -total.y);
#else
        const total_t total = d[e], mirrored = total;
#endif
        const uint2 place = as_uint2(sum_place(e));
        const clw_index row =
            tile.row * TILE_LINES + place.x / (8 * PARTS) * 8 + unshuffled(place.x % 8);
        const clw_index column =
            tile.column * TILE_LINES + place.y / (8 * PARTS) * 8 + unshuffled(place.y % 8);
        put(PUT_ARGS, tile.batch, row, column, total);
        if (TRIANGLE && tile.row != tile.column) {
            put(PUT_ARGS, tile.batch, column, row, mirrored);
        }
    }
}

CLW_KERNEL void matmul_bytes(PUT_PARAMS, global const strip_t* packed_a,
                             global const strip_t* packed_b, long slices, long slice_steps) {
    local strip_t memory[STAGES * 2 * PIECE + SPARE_STRIPS];
    local ulong signals[STAGES];
    local uint leavers[STAGES];
    const tile_t tile = TRIANGLE ? locate_below(get_group_id(0), TILES(A), SLICED ? slices : 1)
                                 : locate(get_group_id(0), TILES(A), TILES(B), SLICED ? slices : 1);
    const bool diagonal = TRIANGLE && tile.row == tile.column;
    const clw_index first = tile.slice * slice_steps;
    const ring_t ring = {first_slab(memory),
                         signals,
                         {packed_a + PIECE_START(A, MATRIX_OF(A, tile.batch), tile.row, first),
                          packed_b + PIECE_START(B, MATRIX_OF(B, tile.batch), tile.column, first)},
                         {strips_of(M - tile.row * TILE_LINES),
                          diagonal ? 0 : strips_of(N - tile.column * TILE_LINES)},
                         min((clw_index)slice_steps, STEPS - first)};
    if (get_local_id(0) == 0) {
#pragma unroll 1
        for (int step = 0; step < STAGES; ++step) {
            leavers[step] = 0;
            init_signal(signals + step);
            fence_async();
            order(&ring, step);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int sums[SUMS] = {0};
    pin_sums(sums);
#pragma unroll 1
    for (uint step = 0; step < ring.steps; ++step) {
        local const strip_t* stage = ring.stages + step % STAGES * 2 * PIECE;
        await_signal(signals + step % STAGES, step / STAGES % 2);
        add_slab(sums, stage, diagonal ? stage : stage + PIECE);
        if (step > 0 && leaves_last(leavers + (step - 1) % STAGES)) {
            order(&ring, step - 1 + STAGES);
        }
        join_warp();
    }
    finish_sums(sums);
    put_tile(PUT_ARGS, tile, sums);
}
