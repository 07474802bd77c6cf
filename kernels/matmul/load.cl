// Reading the operands where they lie, in any order of axes.
#define ALONG_K(side) ((side) == A ? {{along_k_a}} : {{along_k_b}}) // whether k is the last axis
#define LOAD_WIDTH(side) ((side) == A ? {{width_a}} : {{width_b}})

INLINE void load_run(PARAMS, const int side, clw_index matrix, clw_index line, clw_index k,
                     T* run) {
    const clw_index row = ALONG_K(side) ? line : k;
    const clw_index column = ALONG_K(side) ? k : line;
    if (side == A) {
        {{stored_a}} stored[LOAD_WIDTH(A)];
        {{load_a}}_wide(matrix, row, column, stored);
#pragma unroll
        for (int j = 0; j < LOAD_WIDTH(A); ++j) {
            run[j] = {{value_a}};
        }
    } else {
        {{stored_b}} stored[LOAD_WIDTH(B)];
        {{load_b}}_wide(matrix, row, column, stored);
#pragma unroll
        for (int j = 0; j < LOAD_WIDTH(B); ++j) {
            run[j] = {{value_b}};
        }
    }
}

INLINE T load_element(PARAMS, const int side, clw_index matrix, clw_index line, clw_index k) {
    const clw_index row = ALONG_K(side) ? line : k, column = ALONG_K(side) ? k : line, j = 0;
    if (side == A) {
        const {{stored_a}} stored[] = { {{load_a}}(matrix, row, column) };
        return {{value_a}};
    }
    const {{stored_b}} stored[] = { {{load_b}}(matrix, row, column) };
    return {{value_b}};
}

// Fills block[lines][depth] from (line, k) on. If `checked`, what lies outside the matrix is zero.
INLINE void load_block(PARAMS, const int side, clw_index matrix, clw_index line, clw_index k,
                       const int lines, const int depth, const bool checked, T* block) {
    UNROLL_INLINED
    for (int i = 0; i < lines; i += ALONG_K(side) ? 1 : LOAD_WIDTH(side)) {
        UNROLL_INLINED
        for (int d = 0; d < depth; d += ALONG_K(side) ? LOAD_WIDTH(side) : 1) {
            T run[STRIP];
#pragma unroll
            for (int j = 0; j < STRIP; ++j) {
                run[j] = 0;
            }
            if (!checked || (line + i < LINES(side) && k + d < K)) {
                load_run(ARGS, side, matrix, line + i, k + d, run);
            }
            UNROLL_INLINED
            for (int j = 0; j < LOAD_WIDTH(side); ++j) {
                block[i * depth + d + (ALONG_K(side) ? j : j * depth)] = run[j];
            }
        }
    }
}

// Fills block[lines][STRIP], in a tile of `tile` lines. Four neighbouring items share the 4 strips
// from k on, and take turns with the longest runs that can be loaded. Only k is ever `checked`: a
// line past the last repeats that one, and its sums are not stored.
#define RUN_OF_K (ALONG_K(A) ? LOAD_WIDTH(A) : ALONG_K(B) ? LOAD_WIDTH(B) : STRIP)
INLINE void load_lines(PARAMS, const int side, clw_index matrix, clw_index line, clw_index k,
                       const int lines, const int tile, const bool checked, T* block) {
    const int together = ALONG_K(side) ? 1 : LOAD_WIDTH(side);
    k += (uint)get_local_id(0) % 4 * RUN_OF_K;
    UNROLL_INLINED
    for (int i = 0; i < lines; i += together) {
        const clw_index first =
            RAGGED(side, tile) ? min(line + i, LINES(side) - together) : line + i;
        UNROLL_INLINED
        for (int d = 0; d < STRIP; d += ALONG_K(side) ? LOAD_WIDTH(side) : 1) {
            const clw_index place = k + d / RUN_OF_K * 4 * RUN_OF_K + d % RUN_OF_K;
            T run[STRIP];
#pragma unroll
            for (int j = 0; j < STRIP; ++j) {
                run[j] = 0;
            }
            if (!checked || place < K) {
                load_run(ARGS, side, matrix, first, place, run);
            }
            UNROLL_INLINED
            for (int j = 0; j < LOAD_WIDTH(side); ++j) {
                block[i * STRIP + d + (ALONG_K(side) ? j : j * STRIP)] = run[j];
            }
        }
    }
}
