// Adds the slices in a fixed order, 16 at a time so that rounding errors grow slowly.
CLW_KERNEL void matmul_add_slices(CLW_PARAMS, global const T* restrict partials, long count) {
    if (get_global_id(0) >= count) {
        return;
    }
    const clw_index batch = (clw_uindex)get_global_id(0) / (M * N);
    const clw_index place = (clw_uindex)get_global_id(0) % (M * N);
    T total = 0;
    for (int first = 0; first < SLICES; first += 16) {
        T sum = 0;
#pragma unroll
        for (int j = 0; j < 16; ++j) {
            sum += first + j < SLICES ? partials[(batch * SLICES + first + j) * M * N + place] : 0;
        }
        total += sum;
    }
    store_sums(CLW_ARGS, batch, 0, place / N, place % N, 1, &total);
}
