// A work-group factors the panel that begins at column `first`. A column takes in all the earlier
// ones of the panel when its turn comes, so a step writes only that column.
#define LANES {{lanes}}
#define BOTH_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#if IS_CHOLESKY
// The diagonal keeps its squares.
CLW_KERNEL void solver_blocks_panel(CLW_PARAMS, SYSTEMS, long first, global moves_t* moves,
                                    global uint* failed) {
    const long system = get_group_id(0);
    const int lane = get_local_id(0);
    for (long k = first; k < first + PANEL; ++k) {
        for (long i = k + lane; i < height; i += LANES) {
            element sum = from_real(0);
            for (long j = first; j < k; ++j) {
                sum = minus_product(sum, AT(i, j), conjugate(AT(k, j)));
            }
            AT(i, k) += sum;
        }
        barrier(BOTH_FENCES);
        const real diagonal = real_part(AT(k, k)), root = sqrt(diagonal);
        if (diagonal <= 0) {
            report(failed, system);
        }
        for (long i = k + 1 + lane; i < height; i += LANES) {
            AT(i, k) /= root;
        }
        barrier(BOTH_FENCES);
    }
}
#else
// Leaves the largest of the sizes in sizes[0], and its row in rows[0].
CLW_INLINE void find_largest(int lane, local real* sizes, local int* rows) {
    barrier(BOTH_FENCES);
    for (int reach = LANES / 2; reach > 0; reach /= 2) {
        if (lane < reach && sizes[lane + reach] > sizes[lane]) {
            sizes[lane] = sizes[lane + reach];
            rows[lane] = rows[lane + reach];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Rows are swapped within the panel alone, and `moves` tells the later columns which.
CLW_KERNEL void solver_blocks_panel(CLW_PARAMS, SYSTEMS, long first, global moves_t* moves,
                                    global uint* failed) {
    local element top[PANEL][PANEL]; // the panel's finished rows
    local real sizes[LANES];
    local int rows[LANES], swaps[PANEL];
    const long system = get_group_id(0);
    const int lane = get_local_id(0);
    for (int k = 0; k < PANEL; ++k) {
        const long diagonal = first + k;
        real largest = 0;
        int best = diagonal;
        for (long i = diagonal + lane; i < height; i += LANES) {
            element value = AT(i, diagonal);
            for (int j = 0; j < k; ++j) {
                value = minus_product(value, AT(i, first + j), top[j][k]);
            }
            AT(i, diagonal) = value;
            best = pivot_size(value) > largest ? i : best;
            largest = fmax(largest, pivot_size(value));
        }
        sizes[lane] = largest;
        rows[lane] = best;
        find_largest(lane, sizes, rows);
        for (int j = lane; j < PANEL; j += LANES) {
            top[k][j] = AT(rows[0], first + j);
            AT(rows[0], first + j) = AT(diagonal, first + j);
        }
        barrier(BOTH_FENCES);
        for (int j = lane; j < PANEL; j += LANES) {
            for (int earlier = 0; earlier < k && j > k; ++earlier) {
                top[k][j] = minus_product(top[k][j], top[k][earlier], top[earlier][j]);
            }
            AT(diagonal, first + j) = top[k][j];
        }
        for (long i = diagonal + 1 + lane; i < height; i += LANES) {
            AT(i, diagonal) = quotient(AT(i, diagonal), top[k][k]);
        }
        if (lane == 0) {
            swaps[k] = rows[0] - first;
            if (sizes[0] == 0) {
                report(failed, system);
            }
        }
        barrier(BOTH_FENCES);
    }
    write_moves(swaps, lane, LANES, moves + system);
}
#endif
