// A work-item copies a tile's samples, with real and imaginary parts apart, and sums several vectors
// of neighbouring results at once.
#define VECTOR {{vector}}
#define COMPLEX_SUMS (COMPLEX_SIGNAL || COMPLEX_TAPS)
#define VECTORS (COMPLEX_SUMS ? 4 : 8)
#define BLOCK (VECTORS * VECTOR)
#define HALO ((TAP_COLUMNS - 1) * CHANNELS)
#define SUMS_PITCH ((COLUMNS * CHANNELS + BLOCK - 1) / BLOCK * BLOCK)
#define PITCH (SUMS_PITCH + (HALO + VECTOR - 1) / VECTOR * VECTOR)
#define SAMPLES ((ROWS + TAP_ROWS - 1) * PITCH)
#define SUMS (ROWS * SUMS_PITCH)

typedef {{real}}{{vector}} Vector;
typedef Vector __attribute__((aligned(sizeof(real)))) Unaligned;

CLW_INLINE void load_row(CLW_PARAMS, const Axis* axes, Part part, int y, int width, real* restrict samples) {
    const clw_index row = part.from.row + y, first = part.from.column * CHANNELS;
    const bool inside = part.inside && row >= 0 && row < DOWN.length;
    const int begin = inside ? clamp(-first, (clw_index)0, (clw_index)width) : 0;
    const int end = inside ? clamp(ACROSS.length * CHANNELS - first, (clw_index)begin, (clw_index)width) : 0;
    for (int start = 0; start <= COMPLEX_SIGNAL * SAMPLES; start += SAMPLES) {
        for (int x = 0; x < begin; ++x) samples[start + x] = 0;
        for (int x = end; x < width; ++x) samples[start + x] = 0;
    }
    for (int x = begin; x < end; ++x) {
        const cplx sample = sample_of(load0(part.from.plane, row, first + x));
        samples[x] = sample.x;
        if (COMPLEX_SIGNAL) samples[SAMPLES + x] = sample.y;
    }
}

CLW_INLINE void add_block(Part part, const cplx* taps, const real* samples, bool is_first, real* sums) {
    Vector re[VECTORS], im[VECTORS];
#pragma unroll
    for (int k = 0; k < VECTORS; ++k) {
        re[k] = is_first ? (Vector)(0) : ((Unaligned*)sums)[k];
        im[k] = is_first || !COMPLEX_SUMS ? (Vector)(0) : ((Unaligned*)(sums + SUMS))[k];
    }
    for (int y = 0; y < part.rows; ++y) {
#pragma unroll 1
        for (int x = 0; x < part.columns; ++x) {
            const cplx tap = taps[y * TAP_COLUMNS + x];
            const real* const from = samples + y * PITCH + x * CHANNELS;
#pragma unroll
            for (int k = 0; k < VECTORS; ++k) {
                const Vector sample_re = ((const Unaligned*)from)[k];
                const Vector sample_im = ((const Unaligned*)(from + COMPLEX_SIGNAL * SAMPLES))[k];
                MULTIPLY_ADD(Vector, re[k], im[k], sample_re, sample_im, tap)
            }
        }
    }
#pragma unroll
    for (int k = 0; k < VECTORS; ++k) {
        ((Unaligned*)sums)[k] = re[k];
        if (COMPLEX_SUMS) ((Unaligned*)(sums + SUMS))[k] = im[k];
    }
}

CLW_KERNEL void convolve_direct(DIRECT_PARAMS) {
    real samples[(1 + COMPLEX_SIGNAL) * SAMPLES] __attribute__((aligned(64)));
    real sums[(1 + COMPLEX_SUMS) * SUMS] __attribute__((aligned(64)));
    cplx part_taps[TAP_ROWS * TAP_COLUMNS];
    const Axis axes[RANK] = AXES;
    const Place place = place_of(axes, get_group_id(0));
    const int height = min(DOWN.count - place.row, (clw_index)ROWS);
    const int width = min(ACROSS.count - place.column, (clw_index)COLUMNS) * CHANNELS;
    const int padded_width = pieces(width, BLOCK) * BLOCK;
    const clw_index parts = count_parts(axes);
    for (clw_index step = 0; step < parts; ++step) {
        const Part part = part_of(axes, place, step);
        for (int y = 0; y < part.rows; ++y)
            for (int x = 0; x < part.columns; ++x)
                part_taps[y * TAP_COLUMNS + x] = tap_of(taps[part.tap + (y * DOWN.taps_stride + x) * TAP_STEP]);
        for (int y = 0; y < height + part.rows - 1; ++y)
            load_row(CLW_ARGS, axes, part, y, padded_width + HALO, samples + y * PITCH);
        for (int y = 0; y < height; ++y)
            for (int x = 0; x < width; x += BLOCK)
                add_block(part, part_taps, samples + y * PITCH + x, step == 0, sums + y * SUMS_PITCH + x);
    }
    for (int y = 0; y < height; ++y) {
        const real* const row = sums + y * SUMS_PITCH;
#if COMPLEX_SUMS
        for (int x = 0; x < width; ++x) store0(place.plane, place.row + y, place.column * CHANNELS + x, (cplx)(row[x], row[SUMS + x]));
#else
        for (int x = 0; x < width; ++x) store0(place.plane, place.row + y, place.column * CHANNELS + x, row[x]);
#endif
    }
}
