// Gives each run of a stream's block its first state. Runs count from the stream's start, so the last
// one is unfinished, and the next block goes on with it: from its `position`, with its `partial`
// total, from the state `current`. `entry` is the state with which that run began.
CLW_KERNEL void carry_stream(CLW_PARAMS, long outer, long length, long any_columns, long runs,
                             global const double* restrict filter, long matrix_at,
                             global const double* restrict totals, global double* restrict starts,
                             global const long* position, global const double* current,
                             global const double* entry, global long* next_position,
                             global double* next_partial, global double* next_entry) {
    const clw_index column = (clw_index)get_global_id(0) % COLUMNS;
    const clw_index row = (clw_index)get_global_id(0) / COLUMNS;
    if (row >= outer) return;
    const long end = *position + length, stride = STATES * COLUMNS;
    const long own = row * stride + column;
    long run = row * runs * stride + column;

    double state[STATES], total[STATES];
    get_state(state, current + own, COLUMNS);
    put_state(starts + run, COLUMNS, state);
    get_state(state, entry + own, COLUMNS);
#pragma unroll 1
    for (long finished = 0; finished < end / {{run_length}}; ++finished) {
        get_state(total, totals + run, COLUMNS);
        advance(state, filter + matrix_at, total);
        run += stride;
        put_state(starts + run, COLUMNS, state);
    }
    put_state(next_entry + own, COLUMNS, state);
    get_state(total, totals + run, COLUMNS);
    put_state(next_partial + own, COLUMNS, total);
    if (get_global_id(0) == 0) *next_position = end % {{run_length}};
}
