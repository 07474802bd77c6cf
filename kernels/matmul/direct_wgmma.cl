// float32 on wgmma, with A in registers and B in local memory. Each warp makes 16 rows of a tile.
//
// Both operands arrive in patches of 16 real lines by 16 reals of k, two to a slab. Item t of a
// warp's quad q holds strip t of lines 2q and 2q + 1. wgmma numbers the lines and k of those
// registers otherwise, but it does so alike for A and B, so only the places of the sums change.
#define COLUMNS {{columns}}      // real ones in a tile
#define SUMS (COLUMNS / 2)       // for each item
#define SLAB (COLUMNS * 8)       // in strips; the slab of high parts is followed by the low parts'

typedef struct {
    split_t lines[2];
} patch_t;

// To 11 significant bits. What would round past the largest such value gives that one.
INLINE float saturated_tf32(float x) {
    uint bits;
    asm("{ .reg .f32 y; min.xorsign.abs.f32 y, %1, 0f7f7fe000; cvt.rn.tf32.f32 %0, y; }"
        : "=r"(bits) : "f"(x));
    return as_float(bits);
}

// A is the larger operand, and takes fewer instructions than `split`: x = high + low / LOW_SCALE.
// An infinite low part is summed first, and no finite product changes an infinite sum.
INLINE split_t split_operand(const int side, float4 x) {
    if (side == B) {
        return split(x);
    }
    const float4 high = (float4)(saturated_tf32(x.x), saturated_tf32(x.y), saturated_tf32(x.z),
                                 saturated_tf32(x.w));
    const split_t parts = {high, (x - high) * LOW_SCALE};
    return parts;
}

// This item's first line (x) and first real of k (y) in a patch.
INLINE int2 patch_place(void) {
    const uint lane = get_local_id(0) % 32;
    return (int2)(lane / 4 * 2, lane % 4 * 4);
}

// Each quad's four strips are transposed on their way, as four matrices of 8 x 16 bytes.
INLINE void store_matrices(local strip_t* row, float4 x) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :: "r"(address_of(row)), "r"(as_uint(x.x)), "r"(as_uint(x.y)), "r"(as_uint(x.z)),
                    "r"(as_uint(x.w)) : "memory");
}

// Writes the patch of B that starts at `line`, as the first or the second (`which`) of its slab.
INLINE void publish_patch(local strip_t* slab, int line, int which, patch_t patch,
                          const bool with_low) {
    const uint lane = get_local_id(0) % 32;
    local strip_t* row = slab + line * 8 + swizzled(lane % 8, which * 4 + lane / 8);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        store_matrices(row + i * 64, patch.lines[i].high);
        if (with_low) {
            store_matrices(row + i * 64 + SLAB, patch.lines[i].low);
        }
    }
}

// Makes this item's patches visible to the tensor cores, from the next barrier on.
INLINE void fence_patches(void) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// A slab of A, in the order in which wgmma takes its registers.
typedef struct {
    float high[16], low[16];
} fragments_t;

INLINE void interleave(float4 first, float4 second, float* to) {
    to[0] = first.x, to[2] = first.y, to[4] = first.z, to[6] = first.w;
    to[1] = second.x, to[3] = second.y, to[5] = second.z, to[7] = second.w;
}

INLINE void keep_patch(fragments_t* a, const int which, patch_t patch) {
    interleave(patch.lines[0].high, patch.lines[1].high, a->high + which * 8);
    interleave(patch.lines[0].low, patch.lines[1].low, a->low + which * 8);
    pin(a->high + which * 8, 8);
    pin(a->low + which * 8, 8);
}

#define START_QUARTER(sign)                                                             \
    asm volatile("//SM90A { .reg .pred p; setp.ne.b32 p, {{add_operand}}, 0; "          \
                 "wgmma.mma_async.sync.aligned.m64n{{columns}}k8.f32.tf32.tf32 "        \
                 "{ {{sum_operands}} }, { {{a_operands}} }, {{b_operand}}, p, " sign ", 1; }\n" \
                 : {{sum_bindings}}                                                     \
                 : "r"(as_uint(a[0])), "r"(as_uint(a[1])), "r"(as_uint(a[2])),          \
                   "r"(as_uint(a[3])), "l"(descriptor(b)), "r"(add ? 1 : 0))

// Starts d = a * b, or d += a * b, over 8 of k.
INLINE void start_quarter(float* d, const float* a, uint b, const bool add, const bool negate) {
    if (negate) {
        START_QUARTER("-1");
    } else {
        START_QUARTER("1");
    }
}

// Likewise over the 32 of k in a slab.
INLINE void start_product(float* d, const float* a, uint b, const bool add) {
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
        start_quarter(d, a + 4 * quarter, b + 2 * quarter, add || quarter > 0, false);
    }
}

INLINE void begin_products(float* d) {
    pin(d, SUMS);
    SM90A("wgmma.fence.sync.aligned;\n");
}

INLINE void await_products(float* d) {
    SM90A("wgmma.commit_group.sync.aligned;\n");
    SM90A("wgmma.wait_group.sync.aligned 0;\n");
    pin(d, SUMS);
}

typedef struct {
    float total[SUMS], slab[SUMS];
} sums_t;

INLINE void clear_sums(sums_t* sums) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] = sums->slab[e] = 0;
    }
}

// Tensor cores round sums toward zero, so the two small products come first, and a sum stays in
// them for one slab only.
INLINE void add_slab(sums_t* sums, const fragments_t* a, local const strip_t* slab) {
    const uint b = address_of(slab) / 16 & 0x3fff;
    begin_products(sums->slab);
    start_product(sums->slab, a->low, b, false);
    start_product(sums->slab, a->high, b + SLAB, true);
    await_products(sums->slab);
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->slab[e] *= 1 / LOW_SCALE;
    }
    begin_products(sums->slab);
    start_product(sums->slab, a->high, b, true);
    await_products(sums->slab);
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] += sums->slab[e];
    }
}

// The sums also lie in patches, with the columns in place of k. This is line `i` of this item, in
// the patch from `column` on.
INLINE float4 finished_strip(const sums_t* sums, const int i, const int column) {
    const float* d = sums->total + column / 2 + 2 * i;
    return 2 * (float4)(d[0], d[4], d[1], d[5]); // B was halved
}

