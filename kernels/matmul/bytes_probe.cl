// Multiplies one slab of bytes, and compares every sum with plain arithmetic.
INLINE uchar entry(int line, int k) {
    return line * 37 + k * 11 + line * k / 7;
}

INLINE int expected(int2 place) {
    int sum = 0;
#pragma unroll 1
    for (int k = 0; k < 128; ++k) {
        sum += ({{byte_a}})entry(place.x, k) * ({{byte_b}})entry(place.y, k);
    }
    return sum;
}

kernel __attribute__((reqd_work_group_size(256, 1, 1))) void matmul_probe(global uint* result) {
    local strip_t memory[128 * 8 + SPARE_STRIPS];
    local uint wrong;
    local strip_t* slab = first_slab(memory);
    wrong = 0;
#pragma unroll 1
    for (int at = get_local_id(0); at < 128 * 128; at += 256) {
        ((local uchar*)(slab + swizzled(at / 128, at % 128 / 16)))[at % 16] =
            entry(at / 128, at % 128);
    }
    fence_async();
    barrier(CLK_LOCAL_MEM_FENCE);

    int sums[SUMS] = {0}, found[SUMS];
    pin_sums(sums);
    add_slab(sums, slab, slab);
    finish_sums(sums);
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        found[e] = sums[e];
    }
#pragma unroll 1
    for (int e = 0; e < SUMS; ++e) {
        if (found[e] != expected(sum_place(e))) {
            atomic_inc(&wrong);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        *result = wrong == 0;
    }
}
