// A work-group makes one tile of the result, straight from the operands. While it multiplies one
// step of k, the next is on its way to registers.
#define WARPS {{warps}}
#define SLABS {{slabs}} // in a step
#define WAYS {{ways}}   // sets of warps that take the steps in turn, and add their sums at the end
#define CONJUGATE(side) ((side) == A ? {{conjugate_a}} : {{conjugate_b}})

#define TILE(side) ((side) == A ? 16 * WARPS : COLUMNS / PARTS)
#define DEPTH (SLABS * 8 * STRIP)
#define STAGE (SLABS * 2 * SLAB)
#define PATCHES_B (COLUMNS / 16 * 2 * SLABS)
#define SHARE(side) ((side) == A ? 2 * SLABS : CEIL_DIV(PATCHES_B, WARPS)) // a warp's patches

// An item's part of a patch, as loaded. One line of a complex B stands for two real ones.
typedef struct {
    T values[2 * STRIP];
} held_t;

// A warp's patch `s`, as its number down the lines (x) and its number along k (y).
INLINE int2 patch_of(const int side, const int s) {
    const uint warp = get_local_id(0) / 32 % WARPS, number = s * WARPS + warp;
    return side == A ? (int2)(warp, s) : (int2)(number / (2 * SLABS), number % (2 * SLABS));
}

INLINE bool has_patch(const int side, const int s) {
    return side == A || (s + 1) * WARPS <= PATCHES_B || patch_of(B, s).x < COLUMNS / 16;
}

INLINE void fetch_patches(PARAMS, const int side, tile_t tile, clw_index k, const bool checked,
                          held_t* held) {
    const clw_index line = (side == A ? tile.row : tile.column) * TILE(side);
    UNROLL_INLINED
    for (int s = 0; s < SHARE(side); ++s) {
        const uint2 place = as_uint2(patch_of(side, s) * 16 + (int2)(patch_place().x, 0));
        if (has_patch(side, s)) {
            load_lines(ARGS, side, MATRIX_OF(side, tile.batch), line + place.x / REAL_LINES(side),
                       k + place.y / PARTS, 2 / REAL_LINES(side), TILE(side), checked,
                       held[s].values);
        }
    }
}

INLINE void fetch(PARAMS, tile_t tile, clw_index k, held_t* held_a, held_t* held_b) {
    if (K_UNIT % (WAYS * DEPTH) == 0 || k + DEPTH <= K) {
        fetch_patches(ARGS, B, tile, k, false, held_b);
        fetch_patches(ARGS, A, tile, k, false, held_a);
    } else {
        fetch_patches(ARGS, B, tile, k, true, held_b);
        fetch_patches(ARGS, A, tile, k, true, held_a);
    }
}

// Conjugating here and not in the load leaves the load in flight until now.
INLINE split_t split_line(const int side, const T* values) {
#if PARTS == 2
    const float4 x = (float4)(values[0], values[1]);
    return split_operand(side, CONJUGATE(side) ? (float4)(x.x, -x.y, x.z, -x.w) : x);
#else
    return split_operand(side, (float4)(values[0], values[1], values[2], values[3]));
#endif
}

INLINE patch_t split_patch(const int side, const held_t* held) {
    const split_t first = split_line(side, held->values);
    patch_t patch;
    if (REAL_LINES(side) == 1) {
        patch.lines[0] = first;
        patch.lines[1] = split_line(side, held->values + STRIP);
        return patch;
    }
    // See real_entry.
    const float4 signs = (float4)(1, -1, 1, -1);
    patch.lines[0].high = first.high * signs;
    patch.lines[0].low = first.low * signs;
    patch.lines[1].high = first.high.yxwz;
    patch.lines[1].low = first.low.yxwz;
    return patch;
}

INLINE void store_tile(STORE_PARAMS, tile_t tile, const sums_t* sums) {
    const clw_index row = tile.row * TILE(A) + patch_of(A, 0).x * 16 + patch_place().x;
    const clw_index column = tile.column * TILE(B) + patch_place().y / PARTS;
#pragma unroll
    for (int e = 0; e < COLUMNS / 16 * 2; ++e) {
        const float4 x = finished_strip(sums, e % 2, e / 2 * 16);
#if PARTS == 2
        const T run[STRIP] = {x.lo, x.hi};
#else
        const T run[STRIP] = {x.x, x.y, x.z, x.w};
#endif
        store_sums(STORE_ARGS, tile.batch, tile.slice, row + e % 2, column + e / 2 * 16 / PARTS,
                   STRIP, run);
    }
}

INLINE uint own_way(void) {
    uint way = 0;
#if WAYS > 1
    // The shuffle tells the compiler that a warp agrees on it.
    asm("shfl.sync.idx.b32 %0, %1, 0, 31, -1;"
        : "=r"(way) : "r"((uint)get_local_id(0) / (32 * WARPS)));
#endif
    return way;
}

INLINE void join_way(uint way) {
    asm volatile("bar.sync %0, %1;" :: "r"(way + 1), "n"(32 * WARPS) : "memory");
}

// Leaves the sums of all ways with the first.
INLINE void add_ways(sums_t* sums, uint way, local float* totals) {
    totals += get_local_id(0) % (32 * WARPS);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        totals[(way * SUMS + e) * 32 * WARPS] = sums->total[e];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int e = SUMS; e < WAYS * SUMS; ++e) {
        sums->total[e % SUMS] += totals[e * 32 * WARPS];
    }
}

CLW_KERNEL void matmul_direct(STORE_PARAMS) {
    local strip_t memory[WAYS * 2 * STAGE + SPARE_STRIPS];
    const uint way = own_way();
    local strip_t* stages = first_slab(memory) + way * 2 * STAGE;
    const tile_t tile = LOCATE(get_group_id(0), CEIL_DIV(M, TILE(A)), CEIL_DIV(N, TILE(B)));
    const clw_index begin = tile.slice * SLICE_LENGTH;
    const clw_index steps = CEIL_DIV(min(SLICE_LENGTH, K - begin), WAYS * DEPTH);

    sums_t sums;
    clear_sums(&sums);
    held_t held_a[SHARE(A)], held_b[SHARE(B)];
    fragments_t a[SLABS];
    // A turn starts with its loads, and branches before the products of the step before. In straight
    // code, the compiler would move the loads past the products, or before the fence, which waits.
#pragma unroll 1
    for (clw_index step = 0;; ++step) {
        if (step < steps) {
            fetch(ARGS, tile, begin + (step * WAYS + way) * DEPTH, held_a, held_b);
        }
        if (step > 0) {
            join_way(way);
            local const strip_t* before = stages + (~step & 1) * STAGE;
#pragma unroll
            for (int slab = 0; slab < SLABS; ++slab) {
                add_slab(&sums, a + slab, before + slab * 2 * SLAB);
            }
            if (step == steps) {
                break;
            }
        }
        local strip_t* stage = stages + (step & 1) * STAGE;
#pragma unroll
        for (int s = 0; s < SHARE(B); ++s) {
            const int2 patch = patch_of(B, s);
            if (has_patch(B, s)) {
                publish_patch(stage + patch.y / 2 * 2 * SLAB, patch.x * 16, patch.y % 2,
                              split_patch(B, held_b + s), true);
            }
        }
#pragma unroll
        for (int s = 0; s < SHARE(A); ++s) {
            keep_patch(a + s / 2, s % 2, split_patch(A, held_a + s));
        }
        fence_patches();
    }
    if (WAYS > 1) {
        add_ways(&sums, way, (local float*)memory);
    }
    if (way == 0) {
        store_tile(STORE_ARGS, tile, &sums);
    }
}
