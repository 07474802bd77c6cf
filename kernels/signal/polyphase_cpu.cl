// A work-item takes a tile of PERIODS periods of one row, and sums ABREAST of them at a time.
#define PERIODS {{periods}}
#define ABREAST {{abreast}}
#define SPAN {{span}}
#define PADDED_OUT (GROUPS * WIDTH)

CLW_INLINE void load_span(CLW_PARAMS, FILTER_PARAMS, clw_index row, clw_index first, int count,
                          real_t (*x)[SPAN]) {
    const clw_index start = row_start(FILTER_ARGS, row, inputs);
    const int begin = clamp(-first, (clw_index)0, (clw_index)count);
    const int end = clamp((clw_index)inputs - first, (clw_index)begin, (clw_index)count);
    for (int part = 0; part < PARTS; ++part) {
        for (int k = 0; k < begin; ++k) x[part][k] = 0;
        for (int k = end; k < count; ++k) x[part][k] = 0;
    }
    for (int k = begin; k < end; ++k) {
        const value_t value = sample_at(CLW_ARGS, start + (first + k) * INNER);
#if PARTS == 2
        x[0][k] = value.x;
        x[1][k] = value.y;
#else
        x[0][k] = value;
#endif
    }
}

// Sums one group of ABREAST periods. What it returns has a NaN if any of the sums does.
CLW_INLINE vector_t sum_group(const real_t* x, global const vector_t* band, vector_t* sums) {
    vector_t own[PARTS * ABREAST];
#pragma unroll
    for (int s = 0; s < PARTS * ABREAST; ++s) own[s] = 0;
#pragma unroll 1
    for (int w = 0; w < WINDOW; ++w) {
#pragma unroll
        for (int s = 0; s < PARTS * ABREAST; ++s) {
            const real_t sample = x[s / ABREAST * SPAN + s % ABREAST * PERIOD_IN + w];
            own[s] = fma((vector_t)sample, band[w], own[s]);
        }
    }
    vector_t all = 0;
#pragma unroll
    for (int s = 0; s < PARTS * ABREAST; ++s) {
        sums[(s / ABREAST * PERIODS + s % ABREAST) * GROUPS] = own[s];
        all += own[s];
    }
    return all;
}

CLW_INLINE value_t sum_at(const real_t* sums, int index) {
#if PARTS == 2
    return (value_t)(sums[index], sums[PERIODS * PADDED_OUT + index]);
#else
    return sums[index];
#endif
}

CLW_KERNEL void polyphase(CLW_PARAMS, FILTER_PARAMS, global const vector_t* restrict table) {
    const clw_index tiles = (outputs + PERIODS * PERIOD_OUT - 1) / (PERIODS * PERIOD_OUT);
    const clw_index line = (clw_index)get_group_id(0) / INNER;
    const clw_index row = line / tiles * INNER + (clw_index)get_group_id(0) % INNER;
    const clw_index first_period = line % tiles * PERIODS;
    const clw_index first = first_period * PERIOD_OUT;
    const int count = min((clw_index)outputs - first, (clw_index)(PERIODS * PERIOD_OUT));
    const int periods = (count + ABREAST * PERIOD_OUT - 1) / (ABREAST * PERIOD_OUT) * ABREAST;

    real_t x[PARTS][SPAN];
    load_span(CLW_ARGS, FILTER_ARGS, row, period_start(offset, first_period),
              SPAN - (PERIODS - periods) * PERIOD_IN, x);
    vector_t sums[PARTS * PERIODS * GROUPS];
    vector_t all = 0;
    for (int period = 0; period < periods; period += ABREAST) {
        for (int group = 0; group < GROUPS; ++group) {
            all += sum_group((real_t*)x + period * PERIOD_IN + window_start(offset, group),
                             table + group * WINDOW, sums + period * GROUPS + group);
        }
    }
    real_t* results = (real_t*)sums;
    for (int k = 0; k < (any(all != all) ? count : 0); ++k) {
        const int index = k / PERIOD_OUT * PADDED_OUT + k % PERIOD_OUT;
        if (isnan(results[index]) || isnan(results[(PARTS - 1) * PERIODS * PADDED_OUT + index])) {
            const value_t sum = direct_sum(CLW_ARGS, FILTER_ARGS, row, first + k);
            for (int part = 0; part < PARTS; ++part) {
                results[part * PERIODS * PADDED_OUT + index] = ((const real_t*)&sum)[part];
            }
        }
    }
    // Without padding, the tile's results are one run.
    const int run = PADDED_OUT == PERIOD_OUT ? count : PERIOD_OUT;
    const clw_index start = row_start(FILTER_ARGS, row, outputs);
    for (int done = 0, index = 0; done < count; done += run, index += PADDED_OUT) {
        for (int k = 0; k < min(run, count - done); ++k) {
            store0(start + (first + done + k) * INNER, settled(sum_at(results, index + k)));
        }
    }
}
