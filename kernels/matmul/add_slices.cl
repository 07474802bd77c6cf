// Adds the slices in a fixed order, 16 at a time so that rounding errors grow slowly. A work-group
// makes `abreast` elements.
#define GROUP {{group}}
#define SHARES {{shares}} // whether each item loads only one such run of an element's slices
#define ABREAST (SHARES ? (uint)abreast : GROUP)

INLINE T add_run(PARAMS, global const T* restrict partials, clw_index batch, clw_index place,
                 int first) {
    T sum = 0;
#pragma unroll
    for (int j = 0; j < 16; ++j) {
        sum += first + j < SLICES ? partials[(batch * SLICES + first + j) * M * N + place] : 0;
    }
    return sum;
}

CLW_KERNEL void matmul_add_slices(STORE_PARAMS, global const T* restrict partials, long count,
                                  long abreast) {
    const uint item = get_local_id(0);
    const long element = (long)get_group_id(0) * ABREAST + item % ABREAST;
    const clw_index batch = FREE_ROWS ? 0 : (clw_uindex)element / (M * N);
    const clw_index place = element - batch * (M * N);
#if SHARES
    local T runs[GROUP];
    runs[item] = element < count ? add_run(ARGS, partials, batch, place, item / ABREAST * 16) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    if (element < count && item < ABREAST) {
        T total = 0;
        for (int first = 0; first < SLICES; first += 16) {
#if SHARES
            total += runs[first / 16 * ABREAST + item];
#else
            total += add_run(ARGS, partials, batch, place, first);
#endif
        }
        store_sums(STORE_ARGS, batch, 0, place / N, place % N, 1, &total);
    }
}
