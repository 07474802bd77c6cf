CLW_KERNEL void matmul_round_totals(STORE_PARAMS, global const total_t* totals, long count) {
    const clw_uindex element = get_global_id(0);
    if (element < count) {
        const T sum = ROUNDED(totals[element]);
        store_sums(STORE_ARGS, element / N / M, 0, element / N % M, element % N, 1, &sum);
    }
}
