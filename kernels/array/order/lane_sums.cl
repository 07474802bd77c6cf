// Returns the sum of x over the earlier of LANES work-items, whose numbers `item` follow one
// another from a multiple of LANES. `shared` has GROUP + GROUP / BLOCK elements.
#define BLOCK (LANES < 16 ? LANES : LANES <= 256 ? 16 : 32)

CLW_INLINE {{sum}} sum_before({{sum}} x, int item, local {{sum}}* shared) {
    {{sum}} sum = 0;
#if LANES > 1
    shared[item] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < BLOCK; ++k) {
        const {{sum}} other = shared[item / BLOCK * BLOCK + k];
        sum += k < item % BLOCK ? other : 0;
    }
#endif
#if LANES > BLOCK
    if (item % BLOCK == BLOCK - 1) {
        shared[GROUP + item / BLOCK] = sum + x;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < LANES / BLOCK; ++k) {
        const {{sum}} other = shared[GROUP + item / LANES * (LANES / BLOCK) + k];
        sum += k < item % LANES / BLOCK ? other : 0;
    }
#endif
    return sum;
}
