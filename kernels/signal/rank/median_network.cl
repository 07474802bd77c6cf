// Medians of small windows. A team of LANES work-items takes SPAN results of a line, and passes
// their keys through local memory. A lane finds RUN neighbouring medians at a time, with a network
// of minima and maxima that sorts what their windows share only once.
// RUN is odd, so that the lanes use different banks of the local memory.
#define LANES {{lanes}}
#define TEAMS {{teams}}
#define RUN {{run}}
#define SPAN {{span}}
#define PITCH (SPAN + SIZE - 1)

// Intel's compiler for CPUs crashes on a large network that calls both min and max.
CLW_INLINE key_t larger(key_t a, key_t b) { return {{is_cpu}} ? a + b - min(a, b) : max(a, b); }

CLW_INLINE void find_medians(local const key_t* keys, local key_t* medians) {
#define KEY(row, column) keys[(row) * PITCH + (column)]
{{network}}
}

CLW_KERNEL void median_network(CLW_PARAMS, long lines, long length, long spans,
                               global const long* lengths) {
    local key_t all_keys[TEAMS][ROWS * PITCH], all_medians[TEAMS][SPAN];
    const int team = get_local_id(0) / LANES, lane = get_local_id(0) % LANES;
    local key_t* const keys = all_keys[team];
    local key_t* const medians = all_medians[team];
    const clw_index unit = (clw_index)get_group_id(0) * TEAMS + team;
    const clw_index line = unit / (clw_index)spans, first = unit % (clw_index)spans * SPAN;
    const int results = line < lines ? min((long)SPAN, length - first) : 0;

    for (int row = 0; row < ROWS; ++row) {
        const clw_index source = results > 0 ? line_of_row(line, row, lengths) : -1;
#if LANES > 1
#pragma unroll
#endif
        for (int k = 0; k < PITCH; k += LANES) {
            if (k + lane < PITCH) {
                keys[row * PITCH + k + lane] =
                    key_at(CLW_ARGS, source, first + k + lane - SIZE / 2, length);
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
    for (int k = lane * RUN; k < results; k += LANES * RUN) {
        find_medians(keys + k, medians + k);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if LANES > 1
#pragma unroll
#endif
    for (int k = 0; k < SPAN; k += LANES) {
        if (k + lane < results) {
            give(CLW_ARGS, line, first + k + lane, medians[k + lane]);
        }
    }
}
