// Small systems on a CPU: a work-item has a whole matrix.
#define BLOCK {{block}} // columns of b at a time
#define SHARE {{share}} // columns of b for a work-item
#define SHARES ((COLUMNS + SHARE - 1) / SHARE)

#if IS_CHOLESKY
CLW_KERNEL void solver_serial(CLW_PARAMS, global uint* failed) {
    const clw_index system = get_global_id(0);
    element columns[N][N];
    for (int i = 0; i < N; ++i) {
        for (int j = 0; j <= i; ++j) {
            columns[j][i] = matrix_at(system, i, j);
        }
    }
    for (int k = 0; k < N; ++k) {
        const real diagonal = real_part(columns[k][k]);
        if (diagonal <= 0) {
            report(failed, system);
        }
        for (int j = k + 1; j < N; ++j) {
            const element factor = conjugate(columns[k][j]) / diagonal;
            for (int i = j; i < N; ++i) {
                columns[j][i] = minus_product(columns[j][i], columns[k][i], factor);
            }
        }
        const real root = sqrt(diagonal);
        for (int i = 0; i < N; ++i) {
            columns[k][i] = i > k ? columns[k][i] / root : from_real(i == k ? root : 0);
        }
    }
    for (int i = 0; i < N; ++i) {
        for (int j = 0; j < N; ++j) {
            store0(system, i, j, columns[j][i]);
        }
    }
}
#else
// LU in place. Rows never move: the k-th of the factors is rows[order[k]].
CLW_INLINE bool factor(element rows[N][N], int order[N]) {
    for (int k = 0; k < N; ++k) {
        int best = k;
        real largest = 0;
        for (int i = k; i < N; ++i) {
            const real size = pivot_size(rows[order[i]][k]);
            best = size > largest ? i : best;
            largest = size > largest ? size : largest;
        }
        if (largest == 0) {
            return false;
        }
        const int chosen = order[best];
        order[best] = order[k];
        order[k] = chosen;
        const element* restrict pivot_row = rows[chosen];
        for (int i = k + 1; i < N; ++i) {
            element* restrict row = rows[order[i]];
            const element multiple = row[k] = quotient(row[k], pivot_row[k]);
            for (int j = k + 1; j < N; ++j) {
                row[j] = minus_product(row[j], multiple, pivot_row[j]);
            }
        }
    }
    return true;
}

CLW_INLINE void substitute(element rows[N][N], const int order[N], element x[N][BLOCK]) {
    for (int k = 0; k < N; ++k) {
        for (int i = k + 1; i < N; ++i) {
            for (int c = 0; c < BLOCK; ++c) {
                x[i][c] = minus_product(x[i][c], rows[order[i]][k], x[k][c]);
            }
        }
    }
    for (int k = N - 1; k >= 0; --k) {
        for (int c = 0; c < BLOCK; ++c) {
            x[k][c] = quotient(x[k][c], rows[order[k]][k]);
        }
        for (int i = 0; i < k; ++i) {
            for (int c = 0; c < BLOCK; ++c) {
                x[i][c] = minus_product(x[i][c], rows[order[i]][k], x[k][c]);
            }
        }
    }
}

// A system's columns are shared among work-items, each of which factors the matrix for itself.
CLW_KERNEL void solver_serial(CLW_PARAMS, global uint* failed) {
    const clw_index system = get_global_id(0) / SHARES;
    const clw_index start = get_global_id(0) % SHARES * SHARE;
    element rows[N][N];
    int order[N];
    for (int i = 0; i < N; ++i) {
        order[i] = i;
        for (int j = 0; j < N; ++j) {
            rows[i][j] = matrix_at(system, i, j);
        }
    }
    if (!factor(rows, order)) {
        report(failed, system);
    }
    for (clw_index first = start; first < start + SHARE && first < COLUMNS; first += BLOCK) {
        element x[N][BLOCK];
        for (int i = 0; i < N; ++i) {
            for (int c = 0; c < BLOCK; ++c) {
                x[i][c] = side_at(system, order[i], first + c < COLUMNS ? first + c : first);
            }
        }
        substitute(rows, order, x);
        for (int i = 0; i < N; ++i) {
            for (int c = 0; c < BLOCK && first + c < COLUMNS; ++c) {
                store0(system, i, first + c, x[i][c]);
            }
        }
    }
}
#endif
