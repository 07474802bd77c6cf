// A work-item takes JOBS jobs, side by side in a vector.
#define JOBS {{jobs}}
#define TILE 512

typedef union {
    lanes_t lanes;
    wide_t each[JOBS];
} lanes_u;

typedef union {
    {{samples}} lanes;
    sample_t each[JOBS];
} samples_u;

// A tile is moved in the order of memory, which the processor fetches ahead.
#if IS_LAST_AXIS
#define EACH_SAMPLE(j, t) for (int j = 0; j < JOBS; ++j) for (int t = 0; t < steps; ++t)
#define AT(j, t) ((j) * (TILE + 16) + (t))
#else
#define EACH_SAMPLE(j, t) for (int t = 0; t < steps; ++t) for (int j = 0; j < JOBS; ++j)
#define AT(j, t) ((t) * JOBS + (j))
#endif

CLW_INLINE void filter_tile(global const double* filter, sample_t* tile, int steps, bool stores,
                            lanes_u* kept) {
    LOAD_COEFFICIENTS(c);
    lanes_t state[STATES];
    EACH_STATE for (int s = 0; s < STATES; ++s) state[s] = kept[s].lanes;
#pragma unroll 1
    for (int t = 0; t < steps; ++t) {
        samples_u samples;
#pragma unroll
        for (int j = 0; j < JOBS; ++j) samples.each[j] = tile[AT(j, t)];
        const lanes_t y = filtered(convert_{{lanes}}(samples.lanes), c, state);
        if (stores) {
            samples.lanes = convert_{{samples}}(y);
#pragma unroll
            for (int j = 0; j < JOBS; ++j) tile[AT(j, t)] = samples.each[j];
        }
    }
    EACH_STATE for (int s = 0; s < STATES; ++s) kept[s].lanes = state[s];
}

CLW_KERNEL void recurrence(CLW_PARAMS, RUN_PARAMS) {
    job_t jobs[JOBS];
    lanes_u states[STATES];
    for (int j = 0; j < JOBS; ++j) {
        jobs[j] = job_of(RUN_ARGS, (clw_index)get_group_id(0) * JOBS + j);
        for (int s = 0; s < STATES; ++s) {
            states[s].each[j] = jobs[j].start < 0 ? (wide_t)0 : starts[jobs[j].start + s * INNER];
        }
    }
    sample_t tile[JOBS * (TILE + 16)];
    // A tile ends where any job does, so that the job's last state can be taken.
    for (clw_index done = 0, steps = 0;; done += steps) {
        steps = TILE + 1;
        for (int j = 0; j < JOBS; ++j) {
            const clw_index left = jobs[j].count - done;
            steps = left > 0 ? min(steps, min(left, (clw_index)TILE)) : steps;
            for (int s = 0; s < (left == 0 && jobs[j].end >= 0 ? STATES : 0); ++s) {
                ends[jobs[j].end + s * INNER] = states[s].each[j];
            }
        }
        if (steps > TILE) break;
        // A job that has ended reads along with one that has not.
        clw_index from[JOBS], any = 0;
        for (int j = 0; j < JOBS; ++j) any = jobs[j].count > done ? jobs[j].first : any;
        for (int j = 0; j < JOBS; ++j) {
            from[j] = (jobs[j].count > done ? jobs[j].first : any) + done * INNER;
        }
        EACH_SAMPLE(j, t) tile[AT(j, t)] = sample_at(CLW_ARGS, from[j] + t * INNER);
        filter_tile(filter, tile, steps, HAS_OUTPUT && stores, states);
        if (HAS_OUTPUT && stores) {
            EACH_SAMPLE(j, t) {
                if (jobs[j].count > done) put_sample(CLW_ARGS, from[j] + t * INNER, tile[AT(j, t)]);
            }
        }
    }
}
