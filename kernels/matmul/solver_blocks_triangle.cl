// A work-item solves the triangle on the diagonal at `first` for one of the columns from `start`
// on: the lower triangle after swapping rows as the panel did, or else the upper.
CLW_KERNEL void solver_blocks_triangle(CLW_PARAMS, SYSTEMS, long items, long first, long start,
                                       global const int* pivots, int is_lower) {
    const long item = get_global_id(0);
    if (item >= items) {
        return;
    }
    const long system = item / (width - start), column = start + item % (width - start);
    for (int k = 0; k < PANEL && is_lower; ++k) {
        const int other = pivots[system * PANEL + k];
        const element value = AT(other, column);
        AT(other, column) = AT(first + k, column);
        AT(first + k, column) = value;
    }
    element x[PANEL];
    {{unroll}}
    for (int k = 0; k < PANEL; ++k) {
        x[k] = AT(first + k, column);
    }
    if (is_lower) {
        {{unroll}}
        for (int k = 0; k < PANEL; ++k) {
            {{unroll}}
            for (int i = k + 1; i < PANEL; ++i) {
                x[i] = minus_product(x[i], AT(first + i, first + k), x[k]);
            }
        }
    } else {
        {{unroll}}
        for (int k = PANEL - 1; k >= 0; --k) {
            x[k] = quotient(x[k], AT(first + k, first + k));
            {{unroll}}
            for (int i = 0; i < k; ++i) {
                x[i] = minus_product(x[i], AT(first + i, first + k), x[k]);
            }
        }
    }
    {{unroll}}
    for (int k = 0; k < PANEL; ++k) {
        AT(first + k, column) = x[k];
    }
}
