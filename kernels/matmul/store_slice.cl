// In place of store.cl where k is cut: keeps each slice's sums, as [batch, slice, row, column].
#define STORE_PARAMS PARAMS, global T* restrict partials
#define STORE_ARGS ARGS, partials

INLINE void store_sums(STORE_PARAMS, clw_index batch, clw_index slice, clw_index row,
                       clw_index column, const int count, const T* sums) {
    UNROLL_INLINED
    for (int j = 0; j < count; ++j) {
        if (row < M && column + j < N) {
            partials[((batch * SLICES + slice) * M + row) * N + column + j] = sums[j];
        }
    }
}
