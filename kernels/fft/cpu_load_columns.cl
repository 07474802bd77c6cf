// Memory is fastest in long runs, so all the groups load together. The CPU does not foresee the
// jump to the next element, which is fetched {{ahead}} elements early.
#pragma nounroll
for (int k = 0; k < {{length}}; ++k) {
    const bool wraps = k + {{ahead}} >= {{length}};
#pragma nounroll
    for (int row = 0; row < tile_width && IS_LIVE(row); row += width) {
#pragma unroll
        for (int e = 0; e < width; e += line) LOAD_SOON(wraps ? tile_width : 0, row + e, k + {{ahead}} - (wraps ? {{length}} : 0));
        vector_t a, b;
        GET_RUN(a, row, k, 1)
        GET_RUN(b, row + run, k, 1)
        real* const to = slots + (row / width + 1) * slot + k * width;
        *(vector_t*)to = (vector_t)(a.even, b.even);
        *(vector_t*)(to + imag) = (vector_t)(a.odd, b.odd);
    }
}
