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

INLINE job_t locate(clw_index tile, long count, long segment_rows, clw_index segments) {
    job_t job;
    job.index = tile / TILES_IN_JOB;
    job.outer = SPLIT ? job.index / segments : job.index;
    job.segment = SPLIT ? job.index - job.outer * segments : 0;
    job.first_row = job.segment * segment_rows;
    // In 64 bits. For Hopper, NVIDIA's assembler 13.0 can lose the upper half of a 32-bit minimum of
    // two narrowed arguments, where a loop then widens it again.
    job.rows = min(segment_rows, count - job.first_row);
    job.first_column = tile % TILES_IN_JOB * TILE_COLUMNS;
    return job;
}

