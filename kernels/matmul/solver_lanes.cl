// Small systems on a GPU: N work-items share a matrix, each with one row in its registers.
#define SYSTEMS {{systems}} // in a work-group
#define BLOCK {{block}}     // columns of b at a time
#define SHARE {{share}}     // columns of b for a work-group
#define SHARES ((COLUMNS + SHARE - 1) / SHARE)
#define STRIDE (N | 1)           // so that a column lies in all banks
#define PADDED ((N + 3) / 4 * 4) // so that loads take 16 bytes
#define ALIGNED __attribute__((aligned(16)))

// Memory is read along rows, and the tile turns that into a row for each work-item.
CLW_INLINE void load_row(CLW_PARAMS, clw_index system, int lane, local element* tile,
                         element row[N]) {
#pragma unroll 8
    for (int i = 0; i < N; ++i) {
        tile[i * STRIDE + lane] = matrix_at(system, i, lane);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int j = 0; j < N; ++j) {
        row[j] = tile[lane * STRIDE + j];
    }
}

#if IS_CHOLESKY
CLW_KERNEL void solver_lanes(CLW_PARAMS, global uint* failed, long systems) {
    local element tiles[SYSTEMS][N * STRIDE];
    local element columns[2][SYSTEMS][PADDED] ALIGNED;
    const int own = get_local_id(0) / N, lane = get_local_id(0) % N;
    const long wanted = get_group_id(0) * SYSTEMS + own;
    const clw_index system = min(wanted, systems - 1);
    local element* tile = tiles[own];
    element row[N];
    load_row(CLW_ARGS, system, lane, tile, row);
    bool has_failed = false;
#pragma unroll
    for (int k = 0; k < N; ++k) {
        local element* column = columns[k % 2][own];
        column[lane] = row[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        const real diagonal = real_part(column[k]), root = sqrt(diagonal);
        has_failed |= diagonal <= 0;
        // Above the diagonal, a zero would send the division down its slow path.
        const element below = lane > k ? row[k] : from_real(diagonal);
        tile[lane * STRIDE + k] = lane > k ? below / root : from_real(lane == k ? root : 0);
        const element multiple = below / diagonal;
#pragma unroll
        for (int j = k + 1; j < N; ++j) {
            row[j] = minus_product(row[j], multiple, conjugate(column[j]));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_failed) {
        report(failed, system);
    }
    for (int i = 0; i < N && wanted < systems; ++i) {
        store0(system, i, lane, tile[i * STRIDE + lane]);
    }
}
#else
// LU in place. Rows never move: this returns the place of the work-item's row in the factors.
CLW_INLINE int factor(element row[N], int lane, local uint* keys, local element* pivot_row) {
    int place = -1;
#pragma unroll
    for (int k = 0; k < N; ++k) {
        const uint key = place < 0 ? pivot_key(row[k], lane, 128) : 0;
        keys[lane] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint best = 0;
#pragma unroll
        for (int i = 0; i < N; ++i) {
            best = max(best, keys[i]);
        }
        if (key == best) {
            place = k;
#pragma unroll
            for (int j = k; j < N; ++j) {
                pivot_row[j] = row[j];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (place < 0) {
            row[k] = quotient(row[k], pivot_row[k]);
#pragma unroll
            for (int j = k + 1; j < N; ++j) {
                row[j] = minus_product(row[j], row[k], pivot_row[j]);
            }
        }
    }
    return place;
}

// Lane k's unknowns are final, and the lanes that depend on them take them out. Consecutive calls
// must alternate between two buffers for `known`.
CLW_INLINE void substitute(element x[BLOCK], bool is_final, bool depends, element coefficient,
                           local element* known) {
#pragma unroll
    for (int c = 0; c < BLOCK; ++c) {
        if (is_final) {
            known[c] = x[c];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int c = 0; c < BLOCK; ++c) {
        x[c] = depends ? minus_product(x[c], coefficient, known[c]) : x[c];
    }
}

// A system's columns are shared among work-groups, each of which factors the matrix for itself.
CLW_KERNEL void solver_lanes(CLW_PARAMS, global uint* failed, long systems) {
    local element tiles[SYSTEMS][N * STRIDE];
    local element pivot_rows[SYSTEMS][PADDED] ALIGNED;
    local uint keys[SYSTEMS][PADDED] ALIGNED;
    local element known[2][SYSTEMS][BLOCK] ALIGNED;
    const int own = get_local_id(0) / N, lane = get_local_id(0) % N;
    const long wanted = get_group_id(0) / SHARES * SYSTEMS + own;
    const clw_index system = min(wanted, systems - 1);
    local element* tile = tiles[own];
    element row[N];
    load_row(CLW_ARGS, system, lane, tile, row);
    const int place = factor(row, lane, keys[own], pivot_rows[own]);
#pragma unroll
    for (int j = 0; j < N; ++j) {
        tile[place * STRIDE + j] = row[j];
    }
    keys[own][place] = lane;
    barrier(CLK_LOCAL_MEM_FENCE);

    // From here on, a work-item has the row of the factors with its own number.
    const int source = keys[own][lane];
    local const element* factors = tile + lane * STRIDE;
    if (magnitude(factors[lane]) == 0) {
        report(failed, system);
    }
    const element inverse = quotient(from_real(1), factors[lane]);
    const clw_index start = get_group_id(0) % SHARES * SHARE;
    const clw_index end = start + SHARE < COLUMNS ? start + SHARE : COLUMNS;
    for (clw_index first = start; first < end; first += BLOCK) {
        element x[BLOCK];
#pragma unroll
        for (int c = 0; c < BLOCK; ++c) {
            x[c] = side_at(system, source, first + c < COLUMNS ? first + c : first);
        }
        for (int k = 0; k < N; ++k) {
            substitute(x, lane == k, lane > k, factors[k], known[k % 2][own]);
        }
        // Each row of U is divided by its diagonal, which keeps divisions out of the chain of steps.
#pragma unroll
        for (int c = 0; c < BLOCK; ++c) {
            x[c] = product(x[c], inverse);
        }
        for (int k = N - 1; k >= 0; --k) {
            substitute(x, lane == k, lane < k, product(factors[k], inverse), known[1 - k % 2][own]);
        }
#pragma unroll
        for (int c = 0; c < BLOCK; ++c) {
            if (wanted < systems && first + c < COLUMNS) {
                store0(system, lane, first + c, x[c]);
            }
        }
    }
}
#endif
