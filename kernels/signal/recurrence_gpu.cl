// A work-item takes one job. The work-group moves TILE samples of each of its jobs at a time through
// local memory, so that neighbouring work-items reach neighbouring addresses.
#define ITEMS {{items}}
#define TILE {{tile}}

// The k-th sample that this work-item moves belongs to this job, and lies at this step of the tile.
#if IS_LAST_AXIS
#define MOVED_JOB(k) (item / TILE + (k) * (ITEMS / TILE))
#define MOVED_STEP(k) (item % TILE)
#else
#define MOVED_JOB(k) item
#define MOVED_STEP(k) (k)
#endif

// Rows may start anywhere. A job's first tile then begins up to a line of the cache before its first
// sample, so that every tile is whole lines.
#define LINE (IS_LAST_AXIS && {{has_rows}} ? min(TILE, 128 / (int)sizeof(sample_t)) : 1)
CLW_INLINE clw_index lead_of(clw_index first) { return (clw_uindex)first % LINE; }

typedef struct __attribute__((aligned(2 * sizeof(clw_index)))) {
    clw_index first, count;
} stretch_t;

CLW_INLINE void fetch(CLW_PARAMS, RUN_PARAMS, local const stretch_t* stretches, clw_index done,
                      sample_t* samples) {
    const int item = get_local_id(0);
#pragma unroll
    for (int k = 0; k < TILE; ++k) {
        const stretch_t own = stretches[MOVED_JOB(k)];
        const clw_uindex step = done + MOVED_STEP(k) - lead_of(own.first);
        samples[k] = sample_at(CLW_ARGS, own.first + (step < own.count ? step : 0) * INNER);
    }
}

CLW_KERNEL void recurrence(CLW_PARAMS, RUN_PARAMS) {
    local sample_t tile[ITEMS][TILE + 1];
    local stretch_t stretches[ITEMS];
    const int item = get_local_id(0);
    const job_t job = job_of(RUN_ARGS, get_global_id(0));
    stretches[item].first = job.first;
    stretches[item].count = job.count;
    LOAD_COEFFICIENTS(c);
    wide_t state[STATES];
    EACH_STATE for (int s = 0; s < STATES; ++s) {
        state[s] = job.start < 0 ? (wide_t)0 : starts[job.start + s * INNER];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const bool has_leads = length % LINE != 0 || *position % LINE != 0;
    const clw_index longest = length > 0 ? min(run_length, length) + (has_leads ? LINE - 1 : 0) : 0;
    sample_t samples[TILE];
    if (longest > 0) fetch(CLW_ARGS, RUN_ARGS, stretches, 0, samples);
    for (clw_index done = 0; done < longest; done += TILE) {
#pragma unroll
        for (int k = 0; k < TILE; ++k) tile[MOVED_JOB(k)][MOVED_STEP(k)] = samples[k];
        barrier(CLK_LOCAL_MEM_FENCE);
        // The next tile arrives while this one is filtered.
        if (done + TILE < longest) fetch(CLW_ARGS, RUN_ARGS, stretches, done + TILE, samples);
        const clw_index ahead = lead_of(job.first) - done;
        const int steps = clamp(job.count + ahead, (clw_index)0, (clw_index)TILE);
#pragma unroll {{unroll}}
        for (int t = max(ahead, (clw_index)0); t < steps; ++t) {
            const wide_t y = filtered(widened(tile[item][t]), c, state);
            if (HAS_OUTPUT && stores) tile[item][t] = narrowed(y);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        // Each work-item next overwrites only what it has stored here, so no barrier follows.
        if (HAS_OUTPUT && stores) {
#pragma unroll 8
            for (int k = 0; k < TILE; ++k) {
                const stretch_t own = stretches[MOVED_JOB(k)];
                const clw_uindex step = done + MOVED_STEP(k) - lead_of(own.first);
                const sample_t sample = tile[MOVED_JOB(k)][MOVED_STEP(k)];
                if (step < own.count) put_sample(CLW_ARGS, own.first + step * INNER, sample);
            }
        }
    }
    if (job.end >= 0) {
        EACH_STATE for (int s = 0; s < STATES; ++s) ends[job.end + s * INNER] = state[s];
    }
}
