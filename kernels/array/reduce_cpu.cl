// One work-item reduces whole tiles. Its totals are [LANES, COLUMNS], laid out as the input is, so
// the inner loops are element-wise and vectorise.

INLINE void add_rows(PASS_PARAMS, job_t job, clw_index count, clw_index first_row, int rows,
                     int columns, total_t* own) {
    for (int lane = 0; lane < rows; ++lane) {
        for (int k = 0; k < columns; ++k) {
            total_t term;
            fetch(PASS_ARGS, job, count, first_row + lane, job.first_column + k, &term);
            own[lane * COLUMNS + k] = combine(own[lane * COLUMNS + k], term);
        }
    }
}

INLINE void reduce_tile(PASS_PARAMS, job_t job, clw_index count, long divisor) {
    const int columns =
        INNER % TILE_COLUMNS == 0 ? TILE_COLUMNS : min((clw_index)TILE_COLUMNS, (clw_index)INNER - job.first_column);
    const int used = LANES > 1 ? TOTALS : columns;
    // At least 256 bytes. LLVM 15 loses stores to an array that is smaller than a vector with which
    // it has vectorised a loop over that array, even if that loop never runs.
    total_t levels[LEVELS + 256 / (sizeof(total_t) * TOTALS)][TOTALS];
    clear(levels, used);
    const clw_index steps = job.rows / LANES;
    for (clw_index done = 0; done < steps; ++done) {
        add_rows(PASS_ARGS, job, count, job.first_row + done * LANES, LANES, columns, levels[0]);
        carry(levels, used, done + 1);
    }
    add_rows(PASS_ARGS, job, count, job.first_row + steps * LANES, job.rows % LANES, columns,
             levels[0]);
    carry(levels, used, 0);

    total_t* own = levels[LEVELS - 1];
#pragma unroll
    for (int reach = LANES / 2; reach > 0; reach /= 2) {
        for (int k = 0; k < reach * COLUMNS; ++k) {
            own[k] = combine(own[k], own[k + reach * COLUMNS]);
        }
    }
    for (int k = 0; k < columns; ++k) {
        emit(PASS_ARGS, job, job.first_column + k, own + k, divisor);
    }
}

CLW_KERNEL void reduce(PASS_PARAMS, long tiles, long count, long segment_rows, long segments,
                       long divisor, long batch) {
    const long first = get_group_id(0) * batch;
    for (long tile = first; tile < min(first + batch, tiles); ++tile) {
        reduce_tile(PASS_ARGS, locate(tile, count, segment_rows, segments), count, divisor);
    }
}
