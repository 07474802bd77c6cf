// An operand times its own conjugate transpose. A work-group makes one tile on or below the
// diagonal, and stores its mirror image too. While it multiplies one step of k, the next is on its
// way to registers.
//
// With each value split as high + low, a tile on the diagonal takes two products and not three: it
// is the mean of S = (high + 2 low) high^H and of S^H. It also loads its lines only once.
#define SLABS {{slabs}} // in a step
#define FOLDS {{folds}} // few lines fill a tile as so many runs of k, whose blocks are then added
#define ONE_TILE {{one_tile}}
#define CONJUGATED {{conjugated}} // whether it is the left operand that is conjugated

#define TILE COLUMNS
#define WARPS (CEIL_DIV(TILE, 64) * 4)
#define FOLD_LINES (TILE / FOLDS)
#define FOLD_DEPTH (SLABS * 8 * STRIP)
#define DEPTH (FOLDS * FOLD_DEPTH)
#define STAGE (SLABS * SLAB * (ONE_TILE ? 1 : 2))
#define PITCH (TILE + 1) // of the finished tile, which takes the place of the stages
#define STAGE_STRIPS (2 * STAGE + SPARE_STRIPS)
#define TILE_STRIPS (TILE * PITCH / STRIP)

// An item's part of one step, as loaded: two lines in each of the warp's patches.
typedef struct {
    T values[2 * SLABS][2 * STRIP];
} held_t;

INLINE int first_line_of_warp(void) {
    return (uint)get_local_id(0) / 32 % WARPS * 16;
}

// wgmma takes four warps at a time, so the last few may only go along.
INLINE bool has_lines(void) {
    return TILE == 16 * WARPS || first_line_of_warp() < TILE;
}

INLINE void fetch_patches(PARAMS, clw_index matrix, clw_index line, clw_index k, const bool checked,
                          held_t* held) {
    line += first_line_of_warp() % FOLD_LINES + patch_place().x;
    k += first_line_of_warp() / FOLD_LINES * FOLD_DEPTH;
#pragma unroll
    for (int s = 0; s < 2 * SLABS; ++s) {
        load_lines(ARGS, A, matrix, line, k + s * 4 * STRIP, 2, FOLD_LINES, checked,
                   held->values[s]);
    }
}

INLINE void fetch(PARAMS, clw_index matrix, clw_index line, clw_index k, held_t* held) {
    if (K_UNIT % DEPTH == 0 || k + DEPTH <= K) {
        fetch_patches(ARGS, matrix, line, k, false, held);
    } else {
        fetch_patches(ARGS, matrix, line, k, true, held);
    }
}

// To 11 significant bits. An infinity, or what would round to one, gives 1 with its sign.
INLINE float rounded(float x) {
    return as_float((as_uint(x) + 0x1000u) & (fabs(x) < 0x1.ffep127f ? 0xffffe000u : 0xbf800000u));
}

// Unlike `split`, this scales nothing: a value that would need it has a square out of range.
INLINE patch_t split_patch(const T* values, const float low_factor) {
    patch_t patch;
#pragma unroll
    for (int i = 0; i < 2; ++i, values += STRIP) {
#if PARTS == 2
        const float4 x = (float4)(values[0].x, values[1].x, values[0].y, values[1].y);
#else
        const float4 x = (float4)(values[0], values[1], values[2], values[3]);
#endif
        patch.lines[i].high = (float4)(rounded(x.x), rounded(x.y), rounded(x.z), rounded(x.w));
        patch.lines[i].low = (x - patch.lines[i].high) * low_factor;
    }
    return patch;
}

// Starts one part of a * b^H over a slab, whose quarters hold real and imaginary parts in turn.
INLINE void start_part(float* d, const float* a, uint b, const int part, const bool add) {
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
        start_quarter(d, a + 4 * (quarter ^ part), b + 2 * quarter, add || quarter > 0,
                      quarter & part);
    }
}

// Tensor cores round sums toward zero, so the small products come first, and a sum stays in them
// for one slab only.
INLINE void add_products(float totals[PARTS][SUMS], float* sums, const fragments_t* a,
                         local const strip_t* slab, const bool diagonal) {
    const uint b = address_of(slab) / 16 & 0x3fff;
#pragma unroll
    for (int part = 0; part < PARTS; ++part) {
        begin_products(sums);
        start_part(sums, a->low, b, part, false);
        if (!diagonal) {
            start_part(sums, a->high, b + SLAB, part, true);
        }
        start_part(sums, a->high, b, part, true);
        await_products(sums);
#pragma unroll
        for (int e = 0; e < SUMS; ++e) {
            totals[part][e] += sums[e];
        }
    }
}

INLINE void multiply(PARAMS, tile_t tile, const bool diagonal, local strip_t* memory,
                     float totals[PARTS][SUMS]) {
    const clw_index begin = tile.slice * SLICE_LENGTH, end = min(begin + SLICE_LENGTH, K);
    float sums[SUMS] = {0};
    held_t rows, columns;
    fragments_t a[SLABS] = {{{0}}};
    // As in direct_multiply.cl, a turn starts with its loads.
#pragma unroll 1
    for (clw_index k = begin, turn = 0;; k += DEPTH, ++turn) {
        if (k < end && has_lines()) {
            fetch(ARGS, tile.batch, tile.row * TILE, k, &rows);
            if (!diagonal) {
                fetch(ARGS, tile.batch, tile.column * TILE, k, &columns);
            }
        }
        if (turn > 0) {
            barrier(CLK_LOCAL_MEM_FENCE);
            local const strip_t* before = first_slab(memory) + (~turn & 1) * STAGE;
#pragma unroll
            for (int s = 0; s < SLABS; ++s) {
                add_products(totals, sums, a + s, before + s * (STAGE / SLABS), diagonal);
            }
            if (k >= end) {
                return;
            }
        }
        local strip_t* stage = first_slab(memory) + (turn & 1) * STAGE;
#pragma unroll
        for (int s = 0; s < 2 * SLABS; ++s) {
            if (!has_lines()) {
                break;
            }
            local strip_t* slab = stage + s / 2 * (STAGE / SLABS);
            if (!diagonal) {
                publish_patch(slab, first_line_of_warp(), s % 2, split_patch(columns.values[s], 1),
                              true);
            }
            const patch_t patch = split_patch(rows.values[s], diagonal ? 2 : 1);
            if (diagonal) {
                publish_patch(slab, first_line_of_warp(), s % 2, patch, false);
            }
            keep_patch(a + s / 2, s % 2, patch);
        }
        fence_patches();
    }
}

INLINE void publish_totals(float totals[PARTS][SUMS], local T* finished) {
    finished += (first_line_of_warp() + patch_place().x) * PITCH + patch_place().y;
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
#if PARTS == 2
        const T total = (T)(totals[0][e], CONJUGATED ? -totals[1][e] : totals[1][e]);
#else
        const T total = totals[0][e];
#endif
        // See finished_strip.
        finished[e / 2 % 2 * PITCH + e / 8 * 16 + e % 2 * 2 + e / 4 % 2] = total;
    }
}

INLINE T finished_at(local const T* finished, int i, int j) {
    T sum = finished[i * PITCH + j];
#pragma unroll
    for (int fold = 1; fold < FOLDS; ++fold) {
        sum += finished[i * PITCH + j + fold * FOLD_LINES * (PITCH + 1)];
    }
    return sum;
}

INLINE void store_tile(STORE_PARAMS, tile_t tile, local const T* finished) {
    const clw_index row = tile.row * TILE, column = tile.column * TILE;
#pragma unroll 4
    for (int turn = 0; turn < FOLD_LINES * FOLD_LINES / (32 * WARPS); ++turn) {
        const uint place = turn * 32 * WARPS + (uint)get_local_id(0) % (32 * WARPS);
        const int i = place / FOLD_LINES, j = place % FOLD_LINES;
        T sum = finished_at(finished, i, j);
        const T mirrored = conjugate(finished_at(finished, j, i));
        if (row == column) {
            sum = 0.5f * sum + 0.5f * mirrored;
        } else {
            store_sums(STORE_ARGS, tile.batch, tile.slice, column + i, row + j, 1, &mirrored);
        }
        store_sums(STORE_ARGS, tile.batch, tile.slice, row + i, column + j, 1, &sum);
    }
}

CLW_KERNEL void matmul_gram(STORE_PARAMS) {
    local strip_t memory[STAGE_STRIPS > TILE_STRIPS ? STAGE_STRIPS : TILE_STRIPS];
    const tile_t tile = locate_below(get_group_id(0), ONE_TILE ? 1 : CEIL_DIV(M, TILE), SLICES);
    float totals[PARTS][SUMS] = {{0}};
    if (ONE_TILE || tile.row == tile.column) {
        multiply(ARGS, tile, true, memory, totals);
    } else {
        multiply(ARGS, tile, false, memory, totals);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_lines()) {
        publish_totals(totals, (local T*)memory);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(STORE_ARGS, tile, (local const T*)memory);
}
