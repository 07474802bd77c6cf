// Running sums down the rows, each handed to `emit`. A work-group is [BATCH tiles, LANES, COLUMNS],
// and at each step an item takes RUN neighbouring rows of WIDTH columns. A CPU has one lane.
#define RUN {{run}}
#define WIDTH {{width}}
#define COLUMNS {{columns}}
#define LANES {{lanes}}
#define BATCH {{batch}}
#define BLOCK_ROWS (64 * RUN)

// Returns the sum of the earlier lanes' values, and leaves the sum of all in `*value`.
INLINE total_t scan_lanes(total_t* value, local total_t* shared, int item, int lane) {
#if LANES > 1
    total_t sum = *value;
    shared[item] = sum;
#pragma unroll
    for (int reach = 1; reach < LANES; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = combine(lane >= reach ? shared[item - reach * COLUMNS] : nothing(), sum);
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[item] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const total_t earlier = lane > 0 ? shared[item - COLUMNS] : nothing();
    *value = shared[item + (LANES - 1 - lane) * COLUMNS];
    barrier(CLK_LOCAL_MEM_FENCE);
    return earlier;
#else
    return nothing();
#endif
}

// Scans the `rows` rows from `first_row` in one column, on from `start`. Returns all lanes' sum.
INLINE total_t scan_run(CLW_PARAMS, job_t job, clw_index count, long first_row, int rows,
                        clw_index column, total_t start, local total_t* shared, int item,
                        int lane) {
    input_t values[RUN];
    total_t sums[RUN];
    total_t sum = nothing();
#pragma unroll
    for (int k = 0; k < RUN; ++k) {
        if (k < rows) {
            const clw_index row = first_row + k;
            values[k] = load{{port}}({{from}});
            sum = combine(sum, lift(values[k], row));
        }
        sums[k] = sum;
    }
    start = combine(start, scan_lanes(&sum, shared, item, lane));
#pragma unroll
    for (int k = 0; k < RUN; ++k) {
        if (k < rows) {
            emit(CLW_ARGS, job, count, first_row + k, column, values[k], combine(start, sums[k]));
        }
    }
    return sum;
}

CLW_KERNEL void {{name}}(CLW_PARAMS, long tiles, long count, long segment_rows, long segments
#if SPLIT
                     , global const total_t* restrict totals
#endif
) {
    local total_t shared[BATCH * LANES * COLUMNS];
    const int item = get_local_id(0);
    const int lane = item / COLUMNS % LANES;
    const long tile = (long)get_group_id(0) * BATCH + item / (COLUMNS * LANES);
    const job_t job = locate(min(tile, tiles - 1), count, segment_rows, segments);
    const long column = (long)job.first_column + item % COLUMNS * WIDTH;
    const long columns = tile < tiles ? INNER - column : 0;

    // The sum of earlier segments stays apart from this one's, whose small terms it would swamp.
    total_t earlier[WIDTH];
    total_t own[WIDTH];
    for (int k = 0; k < WIDTH; ++k) {
        earlier[k] = own[k] = nothing();
#if SPLIT
        for (clw_index back = lane + 1; back <= job.segment && k < columns; back += LANES) {
            earlier[k] = combine(earlier[k], totals[(job.index - back) * INNER + column + k]);
        }
        scan_lanes(earlier + k, shared, item, lane);
#endif
    }

#if LANES == 1
    // One lane takes thousands of steps, and rounds far less if it sums them in blocks.
    total_t blocks[WIDTH];
    for (int k = 0; k < WIDTH; ++k) {
        blocks[k] = nothing();
    }
#define BEFORE(k) combine(earlier[k], combine(blocks[k], own[k]))
#else
#define BEFORE(k) combine(earlier[k], own[k])
#endif

    // Every item takes the same steps, as all must reach each barrier.
    for (long done = 0; done < segment_rows; done += LANES * RUN) {
        const long first = done + lane * RUN;
        const int rows = clamp(job.rows - first, 0L, (long)RUN);
#if LANES == 1
        for (int k = 0; done % BLOCK_ROWS == 0 && k < WIDTH; ++k) {
            blocks[k] = combine(blocks[k], own[k]);
            own[k] = nothing();
        }
#endif
        for (int k = 0; k < WIDTH; ++k) {
            const total_t sum =
                scan_run(CLW_ARGS, job, count, job.first_row + first, k < columns ? rows : 0,
                         column + k, BEFORE(k), shared, item, lane);
            own[k] = combine(own[k], sum);
        }
    }
}
