// tf32 on wgmma, with the functions of tensor_wgmma.cl, where k is not the first operand's last
// axis. wgmma cannot read tf32 that way from local memory, so the items load it into registers.
// They do so for half of a stage, while the other half is multiplied.
#define SUMS (TILE(SECOND) / 2)

typedef struct {
    float total[SUMS];
} sums_t;

// An item has two neighbouring lines. A warp has strips 0, 4, 1, 5 or 2, 6, 3, 7 of a square's
// rows, which it loads without bank conflicts.
INLINE int first_line(void) {
    const uint warp = get_local_id(0) / 32, quad = get_local_id(0) % 32 / 4;
    return warp / 2 * DEPTH + (warp % 2 * 2 + quad / 4 + quad / 2 % 2 * 4) * RUN + quad % 2 * 2;
}

INLINE int2 lines_of(uint e) {
    return (int2)(first_line() + e / 2 % 2, e / 4 * 8 + get_local_id(0) % 4 * 2 + e % 2);
}

INLINE void clear_sums(sums_t* sums) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] = 0;
    }
}

INLINE void start_sums(sums_t* sums) {
    pin(sums->total, SUMS);
}

// Starts on 16 of k, and returns once the 16 before are done.
INLINE void add_half_stage(float* d, local const strip_t* stage, const int first_k) {
    float a[8];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
        local const float* lines = entry_at(FIRST, stage + PLACE_IN_STAGE(FIRST), first_line(),
                                            (uint)get_local_id(0) % 4 + j % 2 * 4);
        const float2 two = *(local const float2*)(lines + (first_k + j / 2 * 8) * DEPTH);
        a[2 * j] = two.x;
        a[2 * j + 1] = two.y;
    }
    pin(a, 8);
    const uint second = (address_of(stage) / 16 & 0x3fff) + PLACE_IN_STAGE(SECOND) + first_k / RUN;
    SM90A("wgmma.fence.sync.aligned;\n");
#pragma unroll
    for (int j = 0; j < 2; ++j) {
        asm volatile("//SM90A wgmma.mma_async.sync.aligned.m64n{{width}}k8.f32.tf32.tf32 "
                     "{ {{sum_operands}} }, { {{register_operands}} }, "
                     "{{descriptor_operand}}, 1, 1, 1;\n"
                     : {{sum_bindings}}
                     : "r"(as_uint(a[4 * j])), "r"(as_uint(a[4 * j + 1])),
                       "r"(as_uint(a[4 * j + 2])), "r"(as_uint(a[4 * j + 3])),
                       "l"(descriptor(second + 2 * j)));
    }
    SM90A("wgmma.commit_group.sync.aligned;\n");
    SM90A("wgmma.wait_group.sync.aligned 1;\n");
}

INLINE void begin_stage(sums_t* sums, local const strip_t* stage) {
    add_half_stage(sums->total, stage, 0);
}

INLINE void end_stage(sums_t* sums, local const strip_t* stage) {
    add_half_stage(sums->total, stage, DEPTH / 2);
}

INLINE void finish_sums(sums_t* sums) {
    SM90A("wgmma.wait_group.sync.aligned 0;\n");
    pin(sums->total, SUMS);
}
