// Copies and multiplies one stage of small integers, and compares every sum with plain arithmetic.
INLINE int entry(int side, int low, int line, int k) {
    return (line * (3 + side) + k * (5 + low) + line * k / 7) % 9 - 4;
}

// A probe is given no buffer to copy from, and OpenCL C 1.2 cannot declare one.
INLINE global strip_t* device_memory(void) {
    ulong address;
    asm volatile("{ .global .align 16 .b8 probe_stage[{{stage_bytes}}]; mov.u64 %0, probe_stage; }"
                 : "=l"(address));
    return (global strip_t*)address;
}

INLINE void fill(const int side, global strip_t* piece) {
    for (int e = get_local_id(0); e < PIECE(side) * STRIP; e += 256) {
        const int k = e % (8 * STRIP), line = e / (8 * STRIP);
        const int2 from = source_of(side, line, k);
        ((global R*)(piece + swizzled(line, k / STRIP)))[k % STRIP] =
            entry(side, from.x / TILE(side), from.x % TILE(side), from.y);
    }
}

INLINE R expected(int row, int column) {
    int high = 0, cross = 0;
#pragma unroll 1
    for (int k = 0; k < 8 * STRIP; ++k) {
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
    global strip_t* packed = device_memory();
    fill(A, packed);
    fill(B, packed + PIECE(A));
    if (get_local_id(0) == 0) {
        wrong = 0;
        init_signal(&signal);
    }
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
    fence_async();
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        expect_strips(&signal, STAGE);
        copy_strips(stage, packed, STAGE, &signal);
    }
    join_warp();

    sums_t sums;
    clear_sums(&sums);
    await_signal(&signal, 0);
    begin_stage(&sums, stage);
    end_stage(&sums);
    finish_sums(&sums);
    R found[SUMS];
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        found[e] = sums.total[e];
    }
#pragma unroll 1
    for (int e = 0; e < SUMS; ++e) {
        const int2 place = pair_place(e / 2);
        if (found[e] != expected(place.x, place.y + e % 2)) {
            atomic_inc(&wrong);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        *result = wrong == 0;
    }
}
