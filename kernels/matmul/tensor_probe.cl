// Copies and multiplies one stage of small integers, and compares every sum with plain arithmetic.
INLINE int entry(int side, int low, int line, int k) {
    return (line * (3 + side) + k * (5 + low) + line * k / 7) % 9 - 4;
}

// A probe is given no buffer to copy from, and OpenCL C 1.2 cannot declare one.
INLINE global strip_t* device_memory(void) {
    ulong address;
    asm volatile("{ .global .align 128 .b8 probe_stage[{{bytes}}]; mov.u64 %0, probe_stage; }"
                 : "=l"(address));
    return (global strip_t*)address;
}

INLINE void fill(const int side, global strip_t* piece) {
    for (int e = get_local_id(0); e < PIECE(side) * RUN; e += 256) {
        const int k = e % DEPTH, line = e / DEPTH;
        const int packed = swizzled(line, k / RUN) * RUN + k % RUN;
        const int at = !IN_PLACE(side) ? packed : LINES_LAST(side) ? k * TILE(side) + line : e;
        const R value = entry(side, line / TILE(side), line % TILE(side), k);
#if FLOAT16
        vstore_half(value, at, (global half*)piece);
#else
        ((global R*)piece)[at] = value;
#endif
    }
}

INLINE R expected(int row, int column) {
    int high = 0, cross = 0;
#pragma unroll 1
    for (int k = 0; k < DEPTH; ++k) {
        high += entry(A, 0, row, k) * entry(B, 0, column, k);
        cross += entry(A, 1, row, k) * entry(B, 0, column, k) +
                 entry(A, 0, row, k) * entry(B, 1, column, k);
    }
    return SPLIT ? 4 * (high + cross / LOW_SCALE) : high;
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void matmul_probe(global uint* result) {
    local strip_t memory[RING];
    local ulong signal;
    local uint wrong;
    local strip_t* stage = first_slab(memory) + (STAGES - 1) * STAGE;
    global strip_t *a = device_memory(), *b = a + PIECE(A), *maps = a + STAGE;
    fill(A, a);
    fill(B, b);
    const source_t from_a = {open_operand(A, a, maps, stage + STAGE, 1, TILE(A), DEPTH)};
    const source_t from_b = {open_operand(B, b, maps, stage + STAGE, 1, TILE(B), DEPTH)};
    if (get_local_id(0) == 0) {
        wrong = 0;
        init_signal(&signal);
    }
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
    fence_async();
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        expect_strips(&signal, STAGE);
        copy_piece(A, stage, from_a, 0, &signal);
        copy_piece(B, stage, from_b, 0, &signal);
    }
    join_warp();

    sums_t sums;
    clear_sums(&sums);
    start_sums(&sums);
    await_signal(&signal, 0);
    begin_stage(&sums, stage);
    end_stage(&sums, stage);
    finish_sums(&sums);
    R found[SUMS];
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        found[e] = sums.total[e];
    }
#pragma unroll 1
    for (int e = 0; e < SUMS; ++e) {
        const int2 place = place_of(e);
        if (found[e] != expected(place.x, place.y)) {
            atomic_inc(&wrong);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        *result = wrong == 0;
    }
}
