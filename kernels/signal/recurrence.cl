// A cascade of SECTIONS sections of ORDER, in the transposed direct form II, over *runs* of a row.
// A *job* is one run, from its own first state. All arithmetic is in double precision.
#define SECTIONS {{sections}}
#define ORDER {{order}}
#define STATES (SECTIONS * ORDER)
#define COEFFICIENTS (SECTIONS * 2 * (ORDER + 1))
#define HAS_OUTPUT {{has_output}}
#define IS_LAST_AXIS {{is_last_axis}}
#define INNER (IS_LAST_AXIS ? 1 : (clw_index)any_inner)
#define UNROLLED {{unrolled}}
typedef {{wide}} wide_t;     // a sample or a state, in double precision
typedef {{lanes}} lanes_t;   // the same, of all the jobs that a work-item has
typedef {{sample}} sample_t; // holds an input exactly, and an output

// Which runs have an entry in `starts` or in `ends`. Those are [outer, runs, STATES, inner] for ALL
// runs, and [outer, STATES, inner] for the one at the EDGE. Other runs start from zeros.
enum { NONE, ALL, EDGE };

// The signal is [outer, length, inner], and the first `*position` samples of its first run belong
// to an earlier block of a stream.
#define RUN_PARAMS                                                                                 \
    long outer, long length, long any_inner, long run_length, long runs,                           \
        global const long *position, global const double *filter, int stores, int which_start,     \
        global const wide_t *starts, int which_end, global wide_t *ends
#define RUN_ARGS                                                                                   \
    outer, length, any_inner, run_length, runs, position, filter, stores, which_start, starts,     \
        which_end, ends

typedef struct {
    clw_index first; // the flat index of its first sample
    clw_index count;
    long start, end; // the indices of its first state in `starts` and `ends`, or -1
} job_t;

CLW_INLINE job_t job_of(RUN_PARAMS, clw_index number) {
    job_t job = {0, 0, -1, -1};
    const clw_index column = number % INNER, line = number / INNER;
    const clw_index row = line / (clw_index)runs, run = line % (clw_index)runs;
    const long begin = run * run_length - *position;
    if (row < outer && begin <= length) {
        const long own = (long)line * STATES * INNER + column;
        const long rows = (long)row * STATES * INNER + column;
        job.count = min(begin + run_length, length) - max(begin, 0L);
        job.first = job.count > 0 ? (row * length + max(begin, 0L)) * INNER + column : 0;
        job.start = which_start == ALL ? own : which_start == EDGE && run == 0 ? rows : -1;
        job.end = which_end == ALL ? own : which_end == EDGE && begin + run_length > length ? rows : -1;
    }
    return job;
}

CLW_INLINE sample_t sample_at(CLW_PARAMS, clw_index index) { return {{loaded}}; }
CLW_INLINE wide_t widened(sample_t sample) { return {{widened}}; }
CLW_INLINE sample_t narrowed(wide_t wide) { return {{narrowed}}; }
#if HAS_OUTPUT
CLW_INLINE void put_sample(CLW_PARAMS, clw_index index, sample_t sample) { store0(index, {{stored}}); }
#else
CLW_INLINE void put_sample(CLW_PARAMS, clw_index index, sample_t sample) {}
#endif

// A short filter's coefficients stay in registers.
#if UNROLLED
#define EACH_STATE _Pragma("unroll")
#define COEFFICIENT_SPACE private
#define LOAD_COEFFICIENTS(c)                                                                       \
    double c[COEFFICIENTS];                                                                        \
    EACH_STATE for (int k = 0; k < COEFFICIENTS; ++k) c[k] = filter[k]
#else
#define EACH_STATE
#define COEFFICIENT_SPACE global
#define LOAD_COEFFICIENTS(c) global const double* c = filter
#endif

// Takes one sample through the cascade. A section's coefficients are its b, then its a negated.
CLW_INLINE lanes_t filtered(lanes_t x, COEFFICIENT_SPACE const double* b, lanes_t* state) {
    EACH_STATE for (int section = 0; section < SECTIONS; ++section) {
        COEFFICIENT_SPACE const double* a = b + ORDER + 1;
        const lanes_t y = fma((lanes_t)b[0], x, state[0]);
        EACH_STATE for (int k = 1; k < ORDER; ++k) {
            state[k - 1] = fma((lanes_t)a[k], y, fma((lanes_t)b[k], x, state[k]));
        }
        state[ORDER - 1] = fma((lanes_t)a[ORDER], y, b[ORDER] * x);
        x = y;
        b += 2 * (ORDER + 1);
        state += ORDER;
    }
    return x;
}
