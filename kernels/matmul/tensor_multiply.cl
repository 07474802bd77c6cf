// One work-group stays on each compute unit and takes every so-manyth tile. Its steps, through all
// its tiles, are numbered as turns. The last warp to leave a stage orders the pieces for that
// stage's next turn, so no warp waits for another, and copies run on while a tile is stored.
typedef struct {
    local strip_t* stages;
    local ulong* signals;
    local uint* leavers;
    global const strip_t *packed_a, *packed_b;
    clw_index jobs;
} ring_t;

INLINE void order(const ring_t* ring, clw_uindex turn) {
    const clw_index job = get_group_id(0) + turn / STEPS * get_num_groups(0);
    if (job < ring->jobs) {
        const tile_t tile = LOCATE(job, TILES(A), TILES(B));
        const clw_index step = tile.slice * STEPS + turn % STEPS;
        const clw_index a = PIECE_START(A, MATRIX_OF(A, tile.batch), tile.row, step);
        const clw_index b = PIECE_START(B, MATRIX_OF(B, tile.batch), tile.column, step);
        local strip_t* stage = ring->stages + turn % STAGES * STAGE;
        local ulong* signal = ring->signals + turn % STAGES;
        expect_strips(signal, STAGE);
        copy_strips(stage, ring->packed_a + a, PIECE(A), signal);
        copy_strips(stage + PIECE(A), ring->packed_b + b, PIECE(B), signal);
    }
}

INLINE void leave(const ring_t* ring, clw_uindex turn) {
    if (leaves_last(ring->leavers + turn % STAGES)) {
        order(ring, turn + STAGES);
    }
    join_warp();
}

INLINE void open_ring(const ring_t* ring) {
    if (get_local_id(0) == 0) {
#pragma unroll 1
        for (int turn = 0; turn < STAGES; ++turn) {
            ring->leavers[turn] = 0;
            init_signal(ring->signals + turn);
            fence_async();
            order(ring, turn);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void store_tile(STORE_PARAMS, tile_t tile, const R* sums) {
#pragma unroll
    for (int pair = 0; pair < SUMS / 2; ++pair) {
        const int2 place = pair_place(pair);
#if PARTS == 2
        const T run[1] = {(T)(sums[2 * pair], sums[2 * pair + 1])};
#else
        const T run[2] = {sums[2 * pair], sums[2 * pair + 1]};
#endif
        store_sums(STORE_ARGS, tile.batch, tile.slice, tile.row * TILE(A) + place.x,
                   (clw_uindex)(tile.column * TILE(B) + place.y) / PARTS, 2 / PARTS, run);
    }
}

CLW_KERNEL void matmul_tensor(STORE_PARAMS, global const strip_t* packed_a,
                              global const strip_t* packed_b, long jobs) {
    local strip_t memory[RING];
    local ulong signals[STAGES];
    local uint leavers[STAGES];
    const ring_t ring = {first_slab(memory), signals, leavers, packed_a, packed_b, jobs};
    open_ring(&ring);

    clw_uindex turn = 0;
    for (clw_index job = get_group_id(0); job < ring.jobs; job += get_num_groups(0)) {
        sums_t sums;
        clear_sums(&sums);
#pragma unroll 1
        for (clw_index step = 0; step < STEPS; ++step, ++turn) {
            await_signal(signals + turn % STAGES, turn / STAGES % 2);
            begin_stage(&sums, ring.stages + turn % STAGES * STAGE);
            if (step > 0) {
                leave(&ring, turn - 1);
            }
            end_stage(&sums);
        }
        finish_sums(&sums);
        leave(&ring, turn - 1);
        store_tile(STORE_ARGS, LOCATE(job, TILES(A), TILES(B)), sums.total);
    }
}
