// Multiplies one slab of integers, and compares every sum with plain arithmetic. At each k, the
// entries of one operand are long enough to have a low part.
INLINE int entry(int side, int line, int k) {
    const int small = (line * (3 + side) + k * 5 + line * k / 7) % 9 - 4;
    return k % 2 == side ? small * 2001 + line : small;
}

INLINE patch_t patch_at(int side, int first_line, int which) {
    const int2 place = (int2)(first_line, which * 16) + patch_place();
    patch_t patch;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        const int line = place.x + i, k = place.y;
        const float4 x = (float4)(entry(side, line, k), entry(side, line, k + 1),
                                  entry(side, line, k + 2), entry(side, line, k + 3));
        patch.lines[i] = split_operand(side, x);
    }
    return patch;
}

INLINE float expected(int row, int column) {
    int sum = 0;
#pragma unroll 1
    for (int k = 0; k < 32; ++k) {
        sum += entry(A, row, k) * entry(B, column, k);
    }
    return sum;
}

kernel __attribute__((reqd_work_group_size(128, 1, 1))) void matmul_probe(global uint* result) {
    local strip_t memory[2 * SLAB + SPARE_STRIPS];
    local uint wrong;
    const int warp = get_local_id(0) / 32;
    if (get_local_id(0) == 0) {
        wrong = 0;
    }
#pragma unroll 1
    for (int patch = warp; patch < COLUMNS / 16 * 2; patch += 4) {
        const int line = patch / 2 * 16;
        publish_patch(first_slab(memory), line, patch % 2, patch_at(B, line, patch % 2), true);
    }
    fragments_t a;
    keep_patch(&a, 0, patch_at(A, warp * 16, 0));
    keep_patch(&a, 1, patch_at(A, warp * 16, 1));
    fence_patches();
    barrier(CLK_LOCAL_MEM_FENCE);

    sums_t sums;
    clear_sums(&sums);
    add_slab(&sums, &a, first_slab(memory));
    float found[SUMS];
#pragma unroll
    for (int e = 0; e < SUMS / 4; ++e) {
        vstore4(finished_strip(&sums, e % 2, e / 2 * 16), e, found);
    }
#pragma unroll 1
    for (int e = 0; e < SUMS; ++e) {
        const int2 place = (int2)(warp * 16 + e / 4 % 2, e / 8 * 16 + e % 4) + patch_place();
        if (found[e] != expected(place.x, place.y)) {
            atomic_inc(&wrong);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        *result = wrong == 0;
    }
}
