// What the CPU and GPU kernels of a reduction share. A pass reads the input or an earlier pass's
// totals, and writes the output or totals for a later pass.
#define FROM_PORT {{from_port}}
#define TO_PORT {{to_port}}
#define WIDTH {{width}}     // columns in one load
#define RUN {{run}}         // rows in one load; above 1 only where INNER is 1
#define COLUMNS {{columns}} // loads across a tile
#define LANES {{lanes}}     // lane k takes every LANES-th load down a segment, from the k-th
#define TOTALS {{totals}}   // independent totals that one work-item keeps
#define LEVELS {{levels}}

#if FROM_PORT && TO_PORT
#define PASS_PARAMS CLW_PARAMS
#define PASS_ARGS CLW_ARGS
#else
#define PASS_PARAMS CLW_PARAMS, global total_t* restrict totals
#define PASS_ARGS CLW_ARGS, totals
#endif

// One load, as a total for each of its WIDTH columns.
INLINE void fetch(PASS_PARAMS, job_t job, clw_index count, clw_index row, clw_index column,
                  total_t* fetched) {
#if FROM_PORT
    input_t values[WIDTH * RUN];
#if WIDTH * RUN > 1
    load{{port}}_wide({{from}}, values);
#else
    values[0] = load{{port}}({{from}});
#endif
#pragma unroll
    for (int k = 0; k < WIDTH; ++k) {
        fetched[k] = lift(values[k], row);
    }
#pragma unroll
    for (int k = 1; k < RUN; ++k) {
        fetched[0] = combine(fetched[0], lift(values[k], row + k));
    }
#else
    // An index among the totals counts from its own segment, wherever a chunk began.
    fetched[0] = shifted(totals[(job.outer * count + row) * INNER + column], row * (long){{source_segment}});
#endif
}

// Hands on the finished totals of WIDTH columns.
INLINE void emit(PASS_PARAMS, job_t job, clw_index column, const total_t* done, long divisor) {
#if TO_PORT
    result_t results[WIDTH];
#pragma unroll
    for (int k = 0; k < WIDTH; ++k) {
        results[k] = finish(done[k], divisor);
    }
#if WIDTH > 1
    store0_wide({{to}}, results);
#else
    store0({{to}}, results[0]);
#endif
#else
#pragma unroll
    for (int k = 0; k < WIDTH; ++k) {
        save(shifted(done[k], -job.first_row), totals + total_place(CLW_ARGS, job, column + k));
    }
#endif
}

// Only the first `used` of each level's totals count.
INLINE void clear(total_t levels[LEVELS][TOTALS], int used) {
#pragma unroll
    for (int level = 0; level < LEVELS; ++level) {
        for (int k = 0; k < used; ++k) {
            levels[level][k] = nothing();
        }
    }
}

// Loads add to level 0, and a level that has taken 16 terms empties into the next, so rounding
// errors grow with the logarithm of the length. With `steps` 0, everything moves to the top level.
INLINE void carry(total_t levels[LEVELS][TOTALS], int used, clw_index steps) {
#pragma unroll
    for (int level = 0; level + 1 < LEVELS; ++level) {
        if ((steps & (((clw_index){{first_carry}} << 4 * level) - 1)) != 0) {
            return;
        }
        for (int k = 0; k < used; ++k) {
            levels[level + 1][k] = combine(levels[level + 1][k], levels[level][k]);
            levels[level][k] = nothing();
        }
    }
}

