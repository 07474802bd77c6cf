// tf32 and float16 on wgmma, from local memory. Each half of the work-group makes 64 rows.
#define SUMS (TILE(B) / 2) // for each item

typedef struct {
    float total[SUMS];
#if SPLIT
    // Tensor cores round sums toward zero, so high * high stays in them for one stage only. The
    // products with a low part are 2^11 times smaller, and can stay to the end.
    float high[SUMS], cross[SUMS];
#endif
} sums_t;

// The lines of the first operand (x) and of the second (y) that an item's sum belongs to.
INLINE int2 lines_of(uint e) {
    const uint item = get_local_id(0);
    return (int2)(item / 32 * 16 + item % 32 / 4 + e / 2 % 2 * 8, e / 4 * 8 + item % 4 * 2 + e % 2);
}

// The shuffle shows the compiler that a warp agrees, which keeps descriptors in uniform registers.
INLINE uint half_of_group(void) {
    uint which;
    asm("shfl.sync.idx.b32 %0, %1, 0, 31, 0xffffffff;"
        : "=r"(which) : "r"((uint)get_local_id(0) / 128));
    return which;
}

// For a quarter of a slab's k. A transposed slab also gives the distance between its squares.
INLINE ulong quarter_descriptor(const int side, uint slab, int quarter) {
    return LINES_LAST(side) ? descriptor(slab + quarter * SQUARE / 4 + ((SQUARE - 1) << 16))
                            : descriptor(slab + quarter * 2);
}

// Starts d = a * b, or d += a * b, over the k of a slab.
INLINE void start_product(float* d, uint a, uint b, const bool add) {
#pragma unroll
    for (int quarter = 0; quarter < 4; ++quarter) {
        asm volatile("//SM90A { .reg .pred p; setp.ne.b32 p, {{add_operand}}, 0; "
                     "wgmma.mma_async.sync.aligned.m64n{{width}}{{depth_and_types}} "
                     "{ {{sum_operands}} }, {{descriptor_operands}}, p, 1, 1{{transposes}}; }\n"
                     : {{sum_bindings}}
                     : "l"(quarter_descriptor(A, a, quarter)),
                       "l"(quarter_descriptor(B, b, quarter)), "r"(add || quarter > 0 ? 1 : 0));
    }
}

INLINE void clear_sums(sums_t* sums) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] = 0;
#if SPLIT
        sums->high[e] = sums->cross[e] = 0;
#endif
    }
}

// From here to `finish_sums`, only the tensor cores touch their accumulators.
INLINE void start_sums(sums_t* sums) {
#if SPLIT
    pin(sums->high, SUMS);
    pin(sums->cross, SUMS);
#else
    pin(sums->total, SUMS);
#endif
}

// Returns once this warp no longer reads the stage before.
INLINE void begin_stage(sums_t* sums, local const strip_t* stage) {
    const uint start = address_of(stage) / 16 & 0x3fff;
    const uint a = start + half_of_group() * (SLAB(A) / 2), b = start + PIECE(A);
    SM90A("wgmma.fence.sync.aligned;\n");
#if SPLIT
    start_product(sums->high, a, b, false);
    SM90A("wgmma.commit_group.sync.aligned;\n");
    start_product(sums->cross, a + SLAB(A), b, true);
    start_product(sums->cross, a, b + SLAB(B), true);
#else
    start_product(sums->total, a, b, true);
#endif
    SM90A("wgmma.commit_group.sync.aligned;\n");
    SM90A("wgmma.wait_group.sync.aligned 1;\n");
}

INLINE void end_stage(sums_t* sums, local const strip_t* stage) {
#if SPLIT
    pin(sums->high, SUMS);
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] += sums->high[e];
    }
    pin(sums->total, SUMS);
#endif
}

INLINE void finish_sums(sums_t* sums) {
    SM90A("wgmma.wait_group.sync.aligned 0;\n");
#if SPLIT
    pin(sums->cross, SUMS);
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] = 4 * fma(sums->cross[e], 1 / LOW_SCALE, sums->total[e]);
    }
#else
    pin(sums->total, SUMS);
#endif
}
