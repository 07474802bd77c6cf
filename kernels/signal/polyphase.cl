// Output m is the sum over k of x[k] * taps[m * DOWN + offset - k * UP]. Every kernel adds those
// terms in the order of k, so an output has the same bits wherever its tile, chunk or block begins.
#define UP {{up}}
#define DOWN {{down}}
#define TAPS {{taps}}
#define PHASE_TAPS ((TAPS + UP - 1) / UP)
#define PARTS {{parts}}
typedef {{real}} real_t;
typedef {{value}} value_t;

// The arrays are [outer, inputs, inner] and [outer, outputs, inner].
#define FILTER_PARAMS                                                                              \
    long outer, long inputs, long outputs, long any_inner, long offset,                            \
        global const {{tap}} * restrict taps
#define FILTER_ARGS outer, inputs, outputs, any_inner, offset, taps
#define INNER ({{is_last_axis}} ? 1 : (clw_index)any_inner)

// The flat index at which a row of the filtered axis starts.
CLW_INLINE clw_index row_start(FILTER_PARAMS, clw_index row, clw_index length) {
    return row / INNER * length * INNER + row % INNER;
}

CLW_INLINE real_t tap_at(FILTER_PARAMS, long index) {
    return index >= 0 && index < TAPS ? (real_t)taps[index] * {{gain}} : 0;
}
