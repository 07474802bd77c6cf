// The array is [outer, count, INNER]. A job is one segment of rows at one outer index, and it is
// cut into tiles of TILE_COLUMNS columns.
#define INNER {{inner}}
#define TILE_COLUMNS {{tile_columns}}
#define TILES_IN_JOB ((INNER + TILE_COLUMNS - 1) / TILE_COLUMNS)
#define SPLIT {{split}}

typedef struct {
    clw_index index; // outer * segments + segment
    clw_index outer;
    clw_index segment;
    clw_index first_row;
    clw_index rows;
    clw_index first_column; // of the tile
} job_t;

// INNER may be an argument of the kernel, so this is evaluated where CLW_PARAMS are in scope.
#define locate(tile, count, segment_rows, segments)                                                \
    job_of(tile, count, segment_rows, segments, TILES_IN_JOB, TILE_COLUMNS)

INLINE job_t job_of(clw_uindex tile, long count, long segment_rows, clw_index segments,
                    clw_uindex tiles_in_job, clw_index tile_columns) {
    job_t job;
    job.index = tile / tiles_in_job;
    job.outer = SPLIT ? job.index / segments : job.index;
    job.segment = SPLIT ? job.index - job.outer * segments : 0;
    job.first_row = job.segment * segment_rows;
    // In 64 bits. For Hopper, NVIDIA's assembler 13.0 can lose the upper half of a 32-bit minimum of
    // two narrowed arguments, where a loop then widens it again.
    job.rows = min(segment_rows, count - job.first_row);
    job.first_column = tile % tiles_in_job * tile_columns;
    return job;
}

// Where the total of a job's column lies among those of all segments.
INLINE clw_index total_place(CLW_PARAMS, job_t job, clw_index column) {
    return {{total_place}};
}
