// One output from its own terms alone.
CLW_INLINE value_t sample_at(CLW_PARAMS, clw_index index) { return {{loaded}}; }

// Terms that are zero may change the sign of a zero sum, so no sum is left as -0.
CLW_INLINE value_t settled(value_t sum) { return sum + (value_t)0; }

CLW_INLINE value_t direct_sum(CLW_PARAMS, FILTER_PARAMS, clw_index row, clw_index output) {
    const clw_index start = row_start(FILTER_ARGS, row, inputs);
    const long position = output * (long)DOWN + offset;
    const clw_index first = max(position / UP - (PHASE_TAPS - 1), 0L);
    const clw_index last = min(position / UP, inputs - 1);
    value_t sum = 0;
#pragma unroll 1
    for (clw_index k = first; k <= last; ++k) {
        const value_t tap = tap_at(FILTER_ARGS, position - k * (long)UP);
        sum = fma(sample_at(CLW_ARGS, start + k * INNER), tap, sum);
    }
    return sum;
}
