// A work-group makes one tile of the result, and each item ITEM_M x ITEM_N of it in registers.
// While it multiplies DEPTH of k from local memory, the next DEPTH are on their way to registers.
#define LANES_M {{lanes_m}}
#define LANES_N {{lanes_n}}
#define ITEM_M {{item_m}}
#define ITEM_N {{item_n}}
#define DEPTH {{depth}}
#define CHAIN {{chain}} // steps after which the sums move to the totals; 0 for never

#define GROUP (LANES_M * LANES_N)
#define TILE(side) ((side) == A ? LANES_M * ITEM_M : LANES_N * ITEM_N)
#define PITCH(side) (TILE(side) / STRIP + 1) // one spare strip spreads a transposition over banks
#define STRIPS(side) (TILE(side) * DEPTH / STRIP)
#define SHARE(side) CEIL_DIV(STRIPS(side), GROUP)

typedef union {
    strip_t whole;
    T part[STRIP];
} strip_u;

// The line (x) and the k (y) of a tile's strip. Neighbouring strips are neighbours in memory.
INLINE int2 strip_place(const int side, uint strip) {
    const uint across = (ALONG_K(side) ? DEPTH : TILE(side)) / STRIP;
    const int2 place = (int2)(strip / across, strip % across * STRIP);
    return ALONG_K(side) ? place : place.yx;
}

INLINE void fetch(PARAMS, const int side, clw_index matrix, clw_index line, clw_index k,
                  T held[][STRIP]) {
    const bool ragged = RAGGED(side, TILE(side)) || K_UNIT % DEPTH != 0;
    UNROLL_INLINED
    for (int s = 0; s < SHARE(side); ++s) {
        const uint strip = s * GROUP + (uint)get_local_id(0) % GROUP;
        const int2 place = strip_place(side, strip % STRIPS(side));
        load_block(ARGS, side, matrix, line + place.x, k + place.y, ALONG_K(side) ? 1 : STRIP,
                   ALONG_K(side) ? STRIP : 1, ragged, held[s]);
    }
}

// Local memory holds a tile as [DEPTH][lines].
INLINE void publish(const int side, T held[][STRIP], local strip_t* tile) {
    UNROLL_INLINED
    for (int s = 0; s < SHARE(side); ++s) {
        const uint strip = s * GROUP + (uint)get_local_id(0) % GROUP;
        const int2 place = strip_place(side, strip);
        if (strip < STRIPS(side)) {
            strip_u run;
#pragma unroll
            for (int j = 0; j < STRIP; ++j) {
                run.part[j] = held[s][j];
                if (ALONG_K(side)) {
                    ((local T*)tile)[(place.y + j) * PITCH(side) * STRIP + place.x] = held[s][j];
                }
            }
            if (!ALONG_K(side)) {
                tile[place.y * PITCH(side) + place.x / STRIP] = run.whole;
            }
        }
    }
}

// An item's lines come in strips, `lanes` strips apart, so that neighbours read neighbours.
INLINE void read_lines(local const strip_t* first, const int lanes, const int count, T* values) {
    UNROLL_INLINED
    for (int s = 0; s < count / STRIP; ++s) {
        strip_u run;
        run.whole = first[s * lanes];
#pragma unroll
        for (int j = 0; j < STRIP; ++j) {
            values[s * STRIP + j] = run.part[j];
        }
    }
}

INLINE void multiply(local const strip_t* tile_a, local const strip_t* tile_b, T* sums) {
    // Given the whole loop, AMD's compiler loads so far ahead that it runs out of registers.
#if defined(__AMDGCN__) && PARTS == 2
#pragma unroll 1
#elif defined(__AMDGCN__)
#pragma unroll 2
#else
#pragma unroll
#endif
    for (int d = 0; d < DEPTH; ++d) {
        T a[ITEM_M], b[ITEM_N];
        read_lines(tile_a + d * PITCH(A), LANES_M, ITEM_M, a);
        read_lines(tile_b + d * PITCH(B), LANES_N, ITEM_N, b);
#pragma unroll
        for (int e = 0; e < ITEM_M * ITEM_N; ++e) {
            sums[e] = multiply_add(a[e / ITEM_N], b[e % ITEM_N], sums[e]);
        }
    }
}

INLINE void carry(T* sums, T* totals) {
#pragma unroll
    for (int e = 0; e < ITEM_M * ITEM_N; ++e) {
        totals[e] = CHAIN > 0 ? totals[e] + sums[e] : sums[e];
        sums[e] = 0;
    }
}

CLW_KERNEL void matmul_tiled(STORE_PARAMS, long first_job) {
    local strip_t tiles_a[2][DEPTH * PITCH(A)], tiles_b[2][DEPTH * PITCH(B)];
    const clw_index job = first_job + get_group_id(0);
    const tile_t tile = LOCATE(job, CEIL_DIV(M, TILE(A)), CEIL_DIV(N, TILE(B)));
    const clw_index row = tile.row * TILE(A), column = tile.column * TILE(B);
    const clw_index matrix_a = MATRIX_OF(A, tile.batch), matrix_b = MATRIX_OF(B, tile.batch);
    const clw_index begin = tile.slice * SLICE_LENGTH;
    const clw_index steps = CEIL_DIV(min(SLICE_LENGTH, K - begin), DEPTH);
    // 32 neighbouring items cover 4 x 8 lanes, the shape that reads the fewest strips.
    const uint item = get_local_id(0), abreast = LANES_N < 8 ? LANES_N : 8;
    const int lane_m = item / abreast % LANES_M;
    const int lane_n = item / (abreast * LANES_M) * abreast + item % abreast;

    T sums[ITEM_M * ITEM_N], totals[ITEM_M * ITEM_N];
#pragma unroll
    for (int e = 0; e < ITEM_M * ITEM_N; ++e) {
        sums[e] = totals[e] = 0;
    }
    T held_a[SHARE(A)][STRIP], held_b[SHARE(B)][STRIP];
    fetch(ARGS, A, matrix_a, row, begin, held_a);
    fetch(ARGS, B, matrix_b, column, begin, held_b);
#pragma unroll 1
    for (clw_index step = 0; step < steps; ++step) {
        publish(A, held_a, tiles_a[step & 1]);
        publish(B, held_b, tiles_b[step & 1]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + 1 < steps) {
            fetch(ARGS, A, matrix_a, row, begin + (step + 1) * DEPTH, held_a);
            fetch(ARGS, B, matrix_b, column, begin + (step + 1) * DEPTH, held_b);
        }
        multiply(tiles_a[step & 1] + lane_m, tiles_b[step & 1] + lane_n, sums);
#if CHAIN > 0
        if (step % CHAIN == CHAIN - 1) {
            carry(sums, totals);
        }
#endif
    }
    carry(sums, totals);
#pragma unroll
    for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
        for (int j = 0; j < ITEM_N; j += STRIP) {
            store_sums(STORE_ARGS, tile.batch, tile.slice,
                       row + (i / STRIP * LANES_M + lane_m) * STRIP + i % STRIP,
                       column + j * LANES_N + lane_n * STRIP, STRIP, totals + i * ITEM_N + j);
        }
    }
}
