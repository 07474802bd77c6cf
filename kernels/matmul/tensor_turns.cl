// A work-group's steps, through all its tasks, are numbered as turns. Once all warps have left a
// stage, one of them orders the pieces for its next turn. So copies run on while a tile is stored.
typedef struct {
    local strip_t* stages;
    local ulong* signals;    // for each stage, that its pieces have arrived
    local ulong* departures; // and how many warps have left it
    global const strip_t* operands[2];
    schedule_t schedule;
    // The next order. Any warp may have to give it, so all keep track.
    clw_index round, step, end_step;
    source_t sources[2];
} ring_t;

// Bands of tiles run along the first operand, whose tiles are the shorter.
INLINE tile_t tile_of(PARAMS, clw_index job) {
    const tile_t tile = LOCATE(job, TILES(FIRST), TILES(SECOND));
    const tile_t turned = {tile.batch, tile.slice, tile.column, tile.row};
    return FIRST == A ? tile : turned;
}

INLINE source_t source_of(PARAMS, const int side, const ring_t* ring, tile_t tile) {
    const clw_index matrix = MATRIX_OF(side, tile.batch), band = side == A ? tile.row : tile.column;
    const clw_index piece = IN_PLACE(side) ? 0 : PIECE_NUMBER(side, matrix, band, 0);
    const source_t source = {ring->operands[side] + piece * PIECE(side), matrix, band * TILE(side)};
    return source;
}

INLINE void aim(PARAMS, ring_t* ring, clw_index round) {
    const task_t task = task_of(ring->schedule, round);
    const tile_t tile = tile_of(ARGS, task.job);
    ring->round = round;
    ring->step = tile.slice * STEPS + task.first_step;
    ring->end_step = task.job < ring->schedule.jobs ? tile.slice * STEPS + task.end_step : 0;
    ring->sources[A] = source_of(ARGS, A, ring, tile);
    ring->sources[B] = source_of(ARGS, B, ring, tile);
}

// Run by whole warps. The item that `gives` the order fills the stage of that turn.
INLINE void order(PARAMS, ring_t* ring, clw_uindex turn, bool gives) {
    if (gives && ring->step < ring->end_step) {
        local strip_t* stage = ring->stages + turn % STAGES * STAGE;
        local ulong* signal = ring->signals + turn % STAGES;
        expect_strips(signal, STAGE);
        copy_piece(A, stage, ring->sources[A], ring->step, signal);
        copy_piece(B, stage, ring->sources[B], ring->step, signal);
    }
    join_warp();
    if (++ring->step == ring->end_step) {
        aim(ARGS, ring, ring->round + 1);
    }
}

#if FLOAT64
// A warp that gives an order multiplies nothing meanwhile, so the warps take turns at it. They
// order for a stage that they left a while ago, and seldom have to wait for the others.
#define LAG 2
INLINE void leave(PARAMS, ring_t* ring, clw_uindex turn) {
    join_warp();
    if (get_local_id(0) % 32 == 0) {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];"
                     :: "r"(address_of(ring->departures + turn % STAGES)) : "memory");
    }
    if (turn >= LAG) {
        const clw_uindex past = turn - LAG;
        const bool gives = get_local_id(0) == past % 8 * 32;
        if (gives) {
            await_signal(ring->departures + past % STAGES, past / STAGES % 2);
        }
        order(ARGS, ring, past, gives);
    }
}
#else
// The last warp to leave gives the order, while its wgmma runs on. No warp waits for another.
INLINE void leave(PARAMS, ring_t* ring, clw_uindex turn) {
    order(ARGS, ring, turn, leaves_last((local uint*)(ring->departures + turn % STAGES)));
}
#endif

INLINE void open_ring(PARAMS, ring_t* ring) {
    const uint stage = 255 - get_local_id(0); // the first warps write the tensor maps
    if (stage < STAGES) {
        init_signal(ring->signals + stage);
#if FLOAT64
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 8;"
                     :: "r"(address_of(ring->departures + stage)) : "memory");
#else
        *(local uint*)(ring->departures + stage) = 0;
#endif
        fence_async();
    }
    aim(ARGS, ring, first_round(ring->schedule));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#pragma unroll 1
    for (int turn = 0; turn < STAGES; ++turn) {
        order(ARGS, ring, turn, get_local_id(0) == 0);
    }
}
