// Turns finished sums into the result: alpha * sum + beta * c.
#define STORE_PARAMS PARAMS, R alpha_real, R alpha_imag // arguments, as alpha is often 1 / k
#define STORE_ARGS ARGS, alpha_real, alpha_imag
#define STORE_WIDTH {{width}}
#define SWAPPED {{swapped}} // whether the kernel computes the transpose of the result

INLINE T scaled(STORE_PARAMS, clw_index batch, clw_index row, clw_index column, T sum) {
    const clw_index flat_row = batch * (SWAPPED ? N : M) + row;
    const T product = {{product}};
    return {{result}};
}

// Takes neighbours in a row, one or a multiple of STORE_WIDTH, and drops those outside the matrix.
INLINE void store_sums(STORE_PARAMS, clw_index batch, clw_index slice, clw_index row,
                       clw_index column, const int count, const T* sums) {
    UNROLL_INLINED
    for (int first = 0; first < count; first += STORE_WIDTH) {
        if (row < M && column + first < N) {
            const clw_index y = SWAPPED ? column + first : row;
            const clw_index x = SWAPPED ? row : column + first;
            if (count < STORE_WIDTH) {
                store0(batch, y, x, scaled(STORE_ARGS, batch, y, x, *sums));
                return;
            }
            T run[STORE_WIDTH];
#pragma unroll
            for (int j = 0; j < STORE_WIDTH; ++j) {
                run[j] = scaled(STORE_ARGS, batch, y, x + j, sums[first + j]);
            }
            store0_wide(batch, y, x, run);
        }
    }
}
