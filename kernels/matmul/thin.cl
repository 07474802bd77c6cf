// For a B of a few columns: A streams past once. A job is ROWS rows of A with all of B, over one
// slice of k. LANES items share it, taking DEPTH of k in turn. Jobs run on across the ends of
// matrices, so a batch of tiny ones fills its work-groups.
#define GROUP {{group}}
#define LANES {{lanes}}
#define ROWS {{rows}}
#define COLUMNS {{columns}} // N, as a plain int
#define DEPTH {{depth}}
#define WAYS {{ways}}       // sums for each result, which a CPU keeps in one vector
#define CHAIN 8             // turns after which the sums move to the totals

#define JOBS (GROUP / LANES)
#define RESULTS (ROWS * COLUMNS)
#define STRIDE (LANES * DEPTH)
#define NEXT_LANE (ALONG_K(A) ? 1 : JOBS) // neighbouring items read neighbouring memory of A

INLINE void take_turn(PARAMS, clw_index batch, clw_index row, clw_index k, const bool checked,
                      T* sums) {
    T a[ROWS * DEPTH], b[COLUMNS * DEPTH];
    load_block(ARGS, A, MATRIX_OF(A, batch), row, k, ROWS, DEPTH, checked, a);
    load_block(ARGS, B, MATRIX_OF(B, batch), 0, k, COLUMNS, DEPTH, checked, b);
#pragma unroll
    for (int e = 0; e < RESULTS * DEPTH; ++e) {
        const int result = e / DEPTH, d = e % DEPTH;
        T* sum = sums + result * WAYS + d % WAYS;
        *sum = multiply_add(a[result % ROWS * DEPTH + d], b[result / ROWS * DEPTH + d], *sum);
    }
}

INLINE void add_chain(PARAMS, clw_index batch, clw_index row, clw_index k, clw_index end,
                      T* totals) {
    T sums[RESULTS * WAYS];
#pragma unroll
    for (int e = 0; e < RESULTS * WAYS; ++e) {
        sums[e] = 0;
    }
    if (K >= CHAIN * STRIDE && k + (CHAIN - 1) * STRIDE + DEPTH <= end && row + ROWS <= M) {
#pragma unroll {{unroll}}
        for (int turn = 0; turn < CHAIN; ++turn) {
            take_turn(ARGS, batch, row, k + turn * STRIDE, false, sums);
        }
    } else {
#pragma unroll 1
        for (int turn = 0; turn < CHAIN && k + turn * STRIDE < end; ++turn) {
            take_turn(ARGS, batch, row, k + turn * STRIDE, true, sums);
        }
    }
#pragma unroll
    for (int e = 0; e < RESULTS * WAYS; ++e) {
        totals[e] += sums[e];
    }
}

INLINE T add_ways(T* ways) {
#pragma unroll
    for (int w = WAYS - 1; w > 0; --w) {
        ways[(w - 1) / 2] += ways[w];
    }
    return ways[0];
}

// Leaves the totals of all lanes in lane 0.
INLINE void add_lanes(T* own, local T* shared, int lane) {
    for (int reach = LANES / 2; reach > 0; reach /= 2) {
        if (lane >= reach && lane < 2 * reach) {
#pragma unroll
            for (int e = 0; e < RESULTS; ++e) {
                shared[e * GROUP] = own[e];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach) {
#pragma unroll
            for (int e = 0; e < RESULTS; ++e) {
                own[e] += shared[e * GROUP + reach * NEXT_LANE];
            }
        }
    }
}

CLW_KERNEL void matmul_thin(STORE_PARAMS, long jobs) {
    const uint item = get_local_id(0);
    const int lane = item / NEXT_LANE % LANES;
    const clw_uindex job = get_group_id(0) * JOBS + (ALONG_K(A) ? item / LANES : item % JOBS);
    const clw_uindex sheet = FREE_ROWS && ONE_SLICE ? 0 : job / CEIL_DIV(M, ROWS);
    const clw_index row = (job - sheet * CEIL_DIV(M, ROWS)) * ROWS;
    const clw_index batch = sheet / SLICES, slice = sheet % SLICES;
    const clw_index end = job < jobs ? min((slice + 1) * SLICE_LENGTH, K) : 0;

    T totals[RESULTS * WAYS], results[RESULTS];
#pragma unroll
    for (int e = 0; e < RESULTS * WAYS; ++e) {
        totals[e] = 0;
    }
#pragma unroll 1
    for (clw_index k = slice * SLICE_LENGTH + lane * DEPTH; k < end; k += CHAIN * STRIDE) {
        add_chain(ARGS, batch, row, k, end, totals);
    }
#pragma unroll
    for (int e = 0; e < RESULTS; ++e) {
        results[e % ROWS * COLUMNS + e / ROWS] = add_ways(totals + e * WAYS);
    }
#if LANES > 1
    local T shared[RESULTS * GROUP];
    add_lanes(results, shared + item, lane);
#endif
    if (job < jobs && lane == 0) {
#pragma unroll {{unroll}}
        for (int i = 0; i < ROWS; ++i) {
            store_sums(STORE_ARGS, batch, slice, row + i, 0, COLUMNS, results + i * COLUMNS);
        }
    }
}
