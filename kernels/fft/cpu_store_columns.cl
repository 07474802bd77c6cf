#pragma nounroll
for (int k = 0; k < {{length}}; ++k) {
    const bool wraps = k + {{ahead}} >= {{length}};
#pragma nounroll
    for (int row = 0; row < tile_width && IS_LIVE(row); row += width) {
#pragma unroll
        for (int e = 0; e < width; e += line) if (!STREAMS) STORE_SOON(wraps ? tile_width : 0, row + e, k + {{ahead}} - (wraps ? {{length}} : 0));
        const real* const from = slots + (row / width + {{first_slot}}) * slot + k * width;
        const vector_t x = *(const vector_t*)from, y = *(const vector_t*)(from + imag);
        PUT_RUN({{low}}, row, k, 1)
        PUT_RUN({{high}}, row + run, k, 1)
    }
}
