// A work-group takes a tile of LANES * ABREAST periods of one row through local memory. A *slot* is
// one group of ABREAST periods, and a work-item has ROUNDS slots. Neighbouring work-items have the
// same group of neighbouring periods: they share their taps, and as periods lie an odd distance
// apart, their samples are in different banks.
#define ITEMS {{items}}
#define LANES {{lanes}}
#define ABREAST {{abreast}}
#define ROUNDS {{rounds}}
#define LOADS {{loads}}
#define PERIODS (LANES * ABREAST)

typedef union {
    vector_t vector;
    real_t each[WIDTH];
} sums_u;

CLW_INLINE uint spread(uint index, uint period) {
    return period % 2 == 0 ? index + index / period : index;
}

// spread(item + more, period), with one division for all of a work-item's constants `more`.
CLW_INLINE uint spread_on(uint item, const uint more, const uint period) {
    const bool carries = period % 2 == 0 && item % period >= period - more % period;
    return spread(item, period) + spread(more, period) + carries;
}

CLW_INLINE void sum_slot(local const value_t* x, uint start, global const vector_t* restrict band,
                         sums_u (*sums)[PARTS]) {
    // A window within one period's length passes at most one gap, which saves a division each step.
    const bool is_short = PERIOD_IN % 2 == 0 && WINDOW <= PERIOD_IN;
    const uint gap = PERIOD_IN - start % PERIOD_IN;
    local const value_t* first = x + spread(start, PERIOD_IN);
#if WINDOW <= 48
#pragma unroll
#else
#pragma unroll 8
#endif
    for (int w = 0; w < WINDOW; ++w) {
        const vector_t taps = band[w];
        local const value_t* column =
            is_short ? (w < gap ? first : first + 1) + w : x + spread(start + w, PERIOD_IN);
#pragma unroll
        for (int b = 0; b < ABREAST; ++b) {
            const value_t sample = column[b * LANES * (PERIOD_IN | 1)];
#if PARTS == 2
            sums[b][0].vector = fma((vector_t)sample.x, taps, sums[b][0].vector);
            sums[b][1].vector = fma((vector_t)sample.y, taps, sums[b][1].vector);
#else
            sums[b][0].vector = fma((vector_t)sample, taps, sums[b][0].vector);
#endif
        }
    }
}

CLW_INLINE void put_slot(local value_t* y, int first, sums_u (*sums)[PARTS]) {
#pragma unroll
    for (int s = 0; s < ABREAST * WIDTH; ++s) {
        const int b = s / WIDTH, j = s % WIDTH;
#if PARTS == 2
        const value_t sum = (value_t)(sums[b][0].each[j], sums[b][1].each[j]);
#else
        const value_t sum = sums[b][0].each[j];
#endif
        if (PERIOD_OUT % WIDTH == 0 || first + j < PERIOD_OUT) {
            y[b * LANES * (PERIOD_OUT | 1) + first + j] = sum;
        }
    }
}

CLW_INLINE bool has_nan(value_t value) {
#if PARTS == 2
    return isnan(value.x) || isnan(value.y);
#else
    return isnan(value);
#endif
}

CLW_KERNEL void polyphase(CLW_PARAMS, FILTER_PARAMS, global const vector_t* restrict table) {
    local value_t tile[{{tile_size}}];
    const uint item = (uint)get_local_id(0) % ITEMS;
    const clw_index tiles = ((clw_index)outputs - 1) / (PERIODS * PERIOD_OUT) + 1;
    const clw_index line = (clw_index)get_group_id(0) / INNER;
    const clw_index row = line / tiles * INNER + (clw_index)get_group_id(0) % INNER;
    const clw_index first_period = line % tiles * PERIODS;

    const clw_index from = row_start(FILTER_ARGS, row, inputs);
    const clw_index first_input = period_start(offset, first_period) + (clw_index)item;
    if (first_input >= 0 && first_input + LOADS * ITEMS <= inputs) {
#if LOADS <= 40
#pragma unroll
#else
#pragma unroll 32
#endif
        for (int load = 0; load < LOADS; ++load) {
            const value_t sample = sample_at(CLW_ARGS, from + (first_input + load * ITEMS) * INNER);
            tile[spread_on(item, load * ITEMS, PERIOD_IN)] = sample;
        }
    } else {
#pragma unroll 4
        for (int load = 0; load < LOADS; ++load) {
            const clw_index k = first_input + load * ITEMS;
            const bool is_inside = (clw_uindex)k < (clw_uindex)inputs;
            const value_t sample = sample_at(CLW_ARGS, from + (is_inside ? k : 0) * INNER);
            tile[spread(load * ITEMS + item, PERIOD_IN)] = is_inside ? sample : (value_t)0;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    sums_u sums[ROUNDS][ABREAST][PARTS];
#pragma unroll
    for (int round = 0; round < ROUNDS; ++round) {
#pragma unroll
        for (int s = 0; s < ABREAST * PARTS; ++s) sums[round][s / PARTS][s % PARTS].vector = 0;
        const uint slot = round * ITEMS + item;
        const int group = GROUPS == 1 ? 0 : slot / LANES;
        if (slot < GROUPS * LANES) {
            sum_slot(tile + slot % LANES * (PERIOD_IN | 1), window_start(offset, group),
                     table + group * WINDOW, sums[round]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int round = 0; round < ROUNDS; ++round) {
        const uint slot = round * ITEMS + item;
        if (slot < GROUPS * LANES) {
            put_slot(tile + slot % LANES * (PERIOD_OUT | 1), slot / LANES * WIDTH, sums[round]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const clw_index first = first_period * PERIOD_OUT;
    const clw_index to = row_start(FILTER_ARGS, row, outputs) + first * INNER;
    const int count = min((clw_index)outputs - first, (clw_index)(PERIODS * PERIOD_OUT));
    bool is_spoilt = false;
#pragma unroll
    for (int more = 0; more < PERIODS * PERIOD_OUT; more += ITEMS) {
        const bool is_wanted = (int)item + more < count;
        const value_t sum = is_wanted ? tile[spread_on(item, more, PERIOD_OUT)] : 0;
        is_spoilt |= has_nan(sum);
        if (is_wanted && !has_nan(sum)) store0(to + (more + (int)item) * INNER, settled(sum));
    }
    for (int k = item; is_spoilt && k < count; k += ITEMS) {
        if (has_nan(tile[spread(k, PERIOD_OUT)])) {
            store0(to + k * INNER, settled(direct_sum(CLW_ARGS, FILTER_ARGS, row, first + k)));
        }
    }
}
