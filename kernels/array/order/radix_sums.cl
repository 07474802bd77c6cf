// `counts` is [line, rows, 256]. In each batch of rows, this replaces a row with the sum of those
// before it. The batches' sums go to `totals`, which is [line, batches, 256].
typedef {{place}} place_t;
#define DEPTH 16

CLW_KERNEL void radix_sums(CLW_PARAMS, long rows, long batch, long batches,
                           global place_t* restrict counts, global place_t* restrict totals) {
    const clw_index number = get_global_id(0) / 256, digit = get_global_id(0) % 256;
    const clw_index first = number % (clw_index)batches * batch;
    const int own_rows = min(batch, rows - first);
    global place_t* column = counts + (number / (clw_index)batches * rows + first) * 256 + digit;
    place_t sum = 0;
    for (int row = 0; row < own_rows; row += DEPTH) {
        place_t loaded[DEPTH];
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            loaded[j] = row + j < own_rows ? column[(row + j) * 256] : 0;
        }
#pragma unroll
        for (int j = 0; j < DEPTH; ++j) {
            if (row + j < own_rows) {
                column[(row + j) * 256] = sum;
            }
            sum += loaded[j];
        }
    }
    totals[get_global_id(0)] = sum;
}
