// Carrying a filter's state over a *node*: a run, or a fixed count of nodes of the level below.
// The state after a node is M times the state before it, plus the node's *total*, which is the state
// that it would leave if it started from zeros. M is the filter's transition matrix to the power of
// the node's length. It comes as its rounded entries, and then what the rounding left over.
//
// Arrays of states are [outer, nodes, STATES, columns], where a complex column counts as two.
#pragma OPENCL FP_CONTRACT OFF
#define ORDER {{order}}
#define STATES ({{sections}} * ORDER)
#define COLUMNS ({{has_one_column}} ? 1 : (clw_index)any_columns)

// No section's state depends on a later section's.
#define TERMS(row) (((row) / ORDER + 1) * ORDER)

// Unrolled, the compensated sums stay in registers, but take a CPU's compiler long.
#if {{unrolled}}
#define EACH_TERM _Pragma("unroll")
#else
#define EACH_TERM _Pragma("unroll 1")
#endif

#if {{compensated}}
// Where poles lie close together, M's entries are large and its products cancel. This sum keeps the
// error of each product and each addition, so it is as good as one in twice the precision.
CLW_INLINE void advance(double* state, global const double* restrict matrix, const double* total) {
    double next[STATES];
    EACH_TERM for (int row = 0; row < STATES; ++row) {
        double sum = total[row], error = 0;
        EACH_TERM for (int k = 0; k < STATES; ++k) {
            if (k == TERMS(row)) break;
            const double entry = matrix[row * STATES + k];
            const double product = entry * state[k];
            const double rounded = sum + product, taken = rounded - sum;
            error += (sum - (rounded - taken)) + (product - taken) + fma(entry, state[k], -product) +
                     matrix[(STATES + row) * STATES + k] * state[k];
            sum = rounded;
        }
        next[row] = sum + error;
    }
    for (int row = 0; row < STATES; ++row) state[row] = next[row];
}
#else
CLW_INLINE void advance(double* state, global const double* restrict matrix, const double* total) {
    double next[STATES];
#pragma unroll
    for (int row = 0; row < STATES; ++row) {
        next[row] = total[row];
#pragma unroll
        for (int k = 0; k < STATES; ++k) {
            if (k < TERMS(row)) next[row] = fma(matrix[row * STATES + k], state[k], next[row]);
        }
    }
#pragma unroll
    for (int row = 0; row < STATES; ++row) state[row] = next[row];
}
#endif

// One column's states are neighbours, and move in pairs.
#define IN_PAIRS ({{has_one_column}} && STATES % 2 == 0)

CLW_INLINE void get_state(double* state, global const double* restrict from, clw_index columns) {
#pragma unroll
    for (int s = 0; s < STATES; s += 1 + IN_PAIRS) {
#if IN_PAIRS
        const double2 pair = *(global const double2*)(from + s);
        state[s] = pair.x;
        state[s + 1] = pair.y;
#else
        state[s] = from[s * columns];
#endif
    }
}

CLW_INLINE void put_state(global double* restrict to, clw_index columns, const double* state) {
#pragma unroll
    for (int s = 0; s < STATES; s += 1 + IN_PAIRS) {
#if IN_PAIRS
        *(global double2*)(to + s) = (double2)(state[s], state[s + 1]);
#else
        to[s * columns] = state[s];
#endif
    }
}
