// Adds so many steps to the sums, and returns the turn after them.
INLINE clw_uindex add_steps(PARAMS, ring_t* ring, clw_uindex turn, clw_index steps, sums_t* sums) {
    // NVIDIA's assembler runs one wgmma at a time if their sums come straight from a branch.
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] += 0;
    }
    start_sums(sums);
#pragma unroll 1
    for (clw_index step = 0; step < steps; ++step, ++turn) {
        local const strip_t* stage = ring->stages + turn % STAGES * STAGE;
        await_signal(ring->signals + turn % STAGES, turn / STAGES % 2);
        begin_stage(sums, stage);
        if (FLOAT64 || step > 0) {
            leave(ARGS, ring, FLOAT64 ? turn : turn - 1); // wgmma still reads this turn's stage
        }
        end_stage(sums, stage);
    }
    finish_sums(sums);
    if (!FLOAT64) {
        leave(ARGS, ring, turn - 1);
    }
    return turn;
}

CLW_KERNEL void matmul_tensor(STORE_PARAMS, global const strip_t* a, global const strip_t* b,
                              global strip_t* maps, long matrices_a, long matrices_b, long jobs,
                              long whole, long head, global R* handed, global uint* ready) {
    local strip_t memory[RING];
    local ulong signals[STAGES], departures[STAGES];
    local R spare[SPARE_SUMS] __attribute__((aligned(16)));
    ring_t ring = {first_slab(memory), signals, departures};
    global strip_t* own_maps = maps + get_group_id(0) * 2 * MAP;
    local strip_t* drafts = ring.stages + STAGES * STAGE;
    ring.operands[A] = open_operand(A, a, own_maps, drafts, matrices_a, M, (ulong)K * PARTS);
    ring.operands[B] = open_operand(B, b, own_maps, drafts, matrices_b, N, (ulong)K * PARTS);
    ring.schedule = (schedule_t){jobs, whole, STEPS, head};
    open_ring(ARGS, &ring);

    clw_uindex turn = 0;
    for (clw_index round = first_round(ring.schedule);; ++round) {
        const task_t task = task_of(ring.schedule, round);
        if (task.job >= ring.schedule.jobs) {
            break;
        }
        const clw_index late = task.job - ring.schedule.whole, item = get_local_id(0);
        sums_t sums;
        clear_sums(&sums);
        if (task.first_step > 0) {
            take_over(sums.total, handed + late * SUMS * 256 + item, ready + late * 256 + item);
        }
        turn = add_steps(ARGS, &ring, turn, task.end_step - task.first_step, &sums);
        if (!SPLIT && round < 0) {
            hand_over(sums.total, handed + late * SUMS * 256 + item, ready + late * 256 + item);
        } else {
            store_tile(STORE_ARGS, tile_of(ARGS, task.job), sums.total, spare);
        }
    }
}
