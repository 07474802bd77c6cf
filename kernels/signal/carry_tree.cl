// A work-item walks the children of one parent. Going up the tree, it starts from zeros and gives the
// parent's total. Going down, it starts from the parent's first state and gives each child's.
#define CHILDREN {{children}}
#define AHEAD {{ahead}} // children whose totals are on their way from memory

CLW_KERNEL void carry_tree(CLW_PARAMS, long outer, long nodes, long any_columns,
                           global const double* restrict filter, long matrix_at,
                           global const double* restrict totals, int descends, int has_starts,
                           global const double* restrict starts, global double* restrict results) {
    const clw_index parents = (nodes + CHILDREN - 1) / CHILDREN;
    const clw_index column = (clw_index)get_global_id(0) % COLUMNS;
    const clw_index line = (clw_index)get_global_id(0) / COLUMNS;
    if (line >= outer * parents) return;
    const clw_index first = line % parents * CHILDREN;
    const int count = min((clw_index)nodes - first, (clw_index)CHILDREN);
    const long parent = (long)line * STATES * COLUMNS + column;
    const long eldest = (line / parents * nodes + first) * STATES * COLUMNS + column;

    double state[STATES] = {0}, total[STATES], coming[AHEAD][STATES];
    if (has_starts) get_state(state, starts + parent, COLUMNS);
#pragma unroll
    for (int j = 0; j < AHEAD; ++j) {
        get_state(coming[j], totals + eldest + min(j, count - 1) * STATES * COLUMNS, COLUMNS);
    }
#pragma unroll 1
    for (int done = 0; done < count; done += AHEAD) {
#pragma unroll
        for (int j = 0; j < AHEAD; ++j) {
            const int k = done + j, later = min(k + AHEAD, count - 1);
            if (k >= count) break;
#pragma unroll
            for (int s = 0; s < STATES; ++s) total[s] = coming[j][s];
            if (AHEAD < CHILDREN) get_state(coming[j], totals + eldest + later * STATES * COLUMNS, COLUMNS);
            if (descends) put_state(results + eldest + k * STATES * COLUMNS, COLUMNS, state);
            advance(state, filter + matrix_at, total);
        }
    }
    if (!descends) put_state(results + parent, COLUMNS, state);
}
