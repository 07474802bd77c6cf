// Running sums down the rows, each handed to `emit`. A work-item walks one segment of TILE_COLUMNS
// columns, RUN rows at a time.
#define RUN 8
#define BLOCK_ROWS (64 * RUN)

// Scans the `rows` rows from `first_row` in one column, on from `start`. Returns their sum.
INLINE total_t scan_run(CLW_PARAMS, job_t job, clw_index count, long first_row, int rows,
                        clw_index column, total_t start) {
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
#pragma unroll
    for (int k = 0; k < RUN; ++k) {
        if (k < rows) {
            const clw_index row = first_row + k;
            emit(CLW_ARGS, job, count, row, column, values[k], payload_of(CLW_ARGS, row),
                 combine(start, sums[k]));
        }
    }
    return sum;
}

CLW_KERNEL void {{name}}(CLW_PARAMS, long tiles, long count, long segment_rows, long segments
#if SPLIT
                     , global const total_t* restrict totals
#endif
) {
    const long tile = get_global_id(0);
    const job_t job = locate(min(tile, tiles - 1), count, segment_rows, segments);
    const long column = job.first_column;
    const long columns = tile < tiles ? INNER - column : 0;

    // The sums of earlier segments and of earlier blocks stay apart from this block's, whose small
    // terms they would swamp.
    total_t earlier[TILE_COLUMNS], blocks[TILE_COLUMNS], own[TILE_COLUMNS];
    for (int k = 0; k < TILE_COLUMNS; ++k) {
        earlier[k] = blocks[k] = own[k] = nothing();
#if SPLIT
        for (clw_index back = 1; back <= job.segment && k < columns; ++back) {
            earlier[k] = combine(earlier[k], totals[(job.index - back) * INNER + column + k]);
        }
#endif
    }
    for (long done = 0; done < segment_rows; done += RUN) {
        const int rows = clamp(job.rows - done, 0L, (long)RUN);
        for (int k = 0; done % BLOCK_ROWS == 0 && k < TILE_COLUMNS; ++k) {
            blocks[k] = combine(blocks[k], own[k]);
            own[k] = nothing();
        }
        for (int k = 0; k < TILE_COLUMNS; ++k) {
            const total_t start = combine(earlier[k], combine(blocks[k], own[k]));
            own[k] = combine(own[k], scan_run(CLW_ARGS, job, count, job.first_row + done,
                                              k < columns ? rows : 0, column + k, start));
        }
    }
}
