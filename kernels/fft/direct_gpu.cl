// A team of work-items copies a tile's samples to local memory, and each sums a run of neighbouring
// results from a window of them in its registers. The sums leave through local memory too, so that
// neighbouring work-items store neighbouring results.
#define RUN {{run}}
#define TEAMS {{teams}}
#define PITCH {{pitch}}
#define ROW_LANES (COLUMNS / RUN * CHANNELS)
#define LANES (ROWS * ROW_LANES)
#define HEIGHT (ROWS + TAP_ROWS - 1)
#define WIDTH ((COLUMNS + TAP_COLUMNS - 1) * CHANNELS)
#define LOADS ((HEIGHT * WIDTH + LANES - 1) / LANES)

#if COMPLEX_SIGNAL || COMPLEX_TAPS
#define TO_SUM(z) (z)
#else
#define TO_SUM(z) (z).x
#endif

CLW_INLINE void load_tile(CLW_PARAMS, const Axis* axes, Part part, int lane, local Sum* tile) {
    const clw_uindex height = part.inside ? DOWN.length : 0, width = ACROSS.length * CHANNELS;
#pragma unroll
    for (int turn = 0; turn < LOADS; ++turn) {
        const uint element = turn * LANES + lane;
        const int y = HEIGHT > 1 ? element / WIDTH : 0, x = element - y * WIDTH;
        const clw_index row = part.from.row + y, column = part.from.column * CHANNELS + x;
        const bool in_tile = turn + 1 < LOADS || element < HEIGHT * WIDTH;
        const bool in_signal = in_tile && (clw_uindex)row < height && (clw_uindex)column < width;
        const cplx sample = in_signal ? sample_of(load0(part.from.plane, row, column)) : (cplx)(0);
        if (in_tile) tile[y * PITCH + x] = TO_SUM(sample);
    }
}

CLW_INLINE void store_tile(CLW_PARAMS, const Axis* axes, Place place, int lane, local const Sum* tile) {
#pragma unroll
    for (int turn = 0; turn < RUN; ++turn) {
        const uint element = turn * LANES + lane;
        const int y = ROWS > 1 ? element / (COLUMNS * CHANNELS) : 0, x = element - y * (COLUMNS * CHANNELS);
        const clw_index row = place.row + y, column = place.column * CHANNELS + x;
        if (row < DOWN.count && column < ACROSS.count * CHANNELS) store0(place.plane, row, column, tile[y * PITCH + x]);
    }
}

CLW_KERNEL void convolve_direct(DIRECT_PARAMS) {
    local Sum all_tiles[TEAMS * HEIGHT * PITCH];
    const Axis axes[RANK] = AXES;
    const uint item = get_local_id(0), team = item / LANES, lane = item % LANES;
    const clw_index number = (clw_index)get_group_id(0) * TEAMS + team;
    // Teams with no tile repeat the last, since every work-item must reach the barriers.
    const Place place = place_of(axes, min(number, (clw_index)tiles - 1));
    local Sum* const tile = all_tiles + team * (HEIGHT * PITCH);
    local Sum* const own = tile + lane / ROW_LANES * PITCH + lane % ROW_LANES / CHANNELS * (RUN * CHANNELS) + lane % CHANNELS;

    real re[RUN], im[RUN];
#pragma unroll
    for (int k = 0; k < RUN; ++k) re[k] = im[k] = 0;
#if ONE_PART
    {
        const Part part = part_of(axes, place, 0);
#else
    const clw_index parts = count_parts(axes);
    for (clw_index step = 0; step < parts; ++step) {
        const Part part = part_of(axes, place, step);
#endif
        load_tile(CLW_ARGS, axes, part, lane, tile);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (int y = 0; y < part.rows; ++y) {
            const clw_index first_tap = part.tap + y * TAP_STEP * DOWN.taps_stride;
            cplx window[RUN + TAP_COLUMNS - 1];
#pragma unroll
            for (int x = 0; x < RUN + TAP_COLUMNS - 1; ++x) window[x] = (cplx)(own[y * PITCH + x * CHANNELS]);
#pragma unroll
            for (int x = 0; x < TAP_COLUMNS; ++x) {
                if (x < part.columns) {
                    const cplx tap = tap_of((taps + first_tap)[x * TAP_STEP]);
#pragma unroll
                    for (int k = 0; k < RUN; ++k) MULTIPLY_ADD(real, re[k], im[k], window[x + k].x, window[x + k].y, tap)
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int k = 0; k < RUN; ++k) own[k * CHANNELS] = TO_SUM((cplx)(re[k], im[k]));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (number < (clw_index)tiles) store_tile(CLW_ARGS, axes, place, lane, tile);
}
