// A work-group is [BATCH tiles, LANES, COLUMNS], so neighbouring items load neighbouring memory.
#define DEPTH {{depth}} // loads that an item has in flight
#define BATCH {{batch}}
#define GROUP (BATCH * LANES * COLUMNS)

// Combines one lane's share of a job into the top level.
INLINE void accumulate(PASS_PARAMS, job_t job, clw_index count, int lane, clw_index column,
                       total_t levels[LEVELS][TOTALS]) {
    const clw_index end = job.first_row + job.rows;
    clw_index steps = 0;
    for (clw_index left = job.rows - lane * RUN; left > 0; left -= DEPTH * LANES * RUN) {
        // A load past the end repeats the last one and is dropped: a branch would hold up the rest.
        total_t fetched[DEPTH][WIDTH];
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
            const clw_index row = end - max(left - d * LANES * RUN, (clw_index)RUN);
            fetch(PASS_ARGS, job, count, row, column, fetched[d]);
        }
#pragma unroll
        for (int d = 0; d < DEPTH; ++d) {
#pragma unroll
            for (int k = 0; k < WIDTH; ++k) {
                const total_t term = left > d * LANES * RUN ? fetched[d][k] : nothing();
                levels[0][k] = combine(levels[0][k], term);
            }
        }
        carry(levels, TOTALS, ++steps);
    }
    carry(levels, TOTALS, 0);
}

// Leaves the total of all lanes in lane 0.
INLINE void combine_lanes(total_t* own, local total_t* shared, int item, int lane) {
#pragma unroll
    for (int reach = LANES / 2; reach > 0; reach /= 2) {
        if (lane >= reach && lane < 2 * reach) {
#pragma unroll
            for (int k = 0; k < WIDTH; ++k) {
                shared[k * GROUP + item] = own[k];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach) {
#pragma unroll
            for (int k = 0; k < WIDTH; ++k) {
                own[k] = combine(own[k], shared[k * GROUP + item + reach * COLUMNS]);
            }
        }
    }
}

CLW_KERNEL void reduce(PASS_PARAMS, long tiles, long count, long segment_rows, long segments,
                       long divisor) {
    const int item = get_local_id(0);
    const int lane = item / COLUMNS % LANES;
    const long tile = (long)get_group_id(0) * BATCH + item / (COLUMNS * LANES);
    const job_t job = locate(min(tile, tiles - 1), count, segment_rows, segments);
    const int across = item % COLUMNS * WIDTH;
    const bool active = tile < tiles && across < INNER - job.first_column;

    total_t levels[LEVELS][TOTALS];
    clear(levels, TOTALS);
    if (active) {
        accumulate(PASS_ARGS, job, count, lane, job.first_column + across, levels);
    }
#if LANES > 1
    local total_t shared[WIDTH * GROUP];
    combine_lanes(levels[LEVELS - 1], shared, item, lane);
#endif
    if (active && lane == 0) {
        emit(PASS_ARGS, job, job.first_column + across, levels[LEVELS - 1], divisor);
    }
}
