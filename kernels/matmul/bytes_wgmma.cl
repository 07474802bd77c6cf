// 8-bit integers on wgmma, with exact 32-bit sums. Each half of a work-group of 256 makes 64 rows
// of a tile of 128 x 128.
#define SUMS 64 // for each item

INLINE void pin_sums(int* d) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        asm volatile("" : "+r"(d[e]) :: "memory");
    }
}

// Starts d += a * b over the 128 of k in a slab, and returns once the slab before is done.
INLINE void add_slab(int* d, local const strip_t* slab_a, local const strip_t* slab_b) {
    const uint a = (address_of(slab_a) / 16 & 0x3fff) + (uint)get_local_id(0) / 128 * 64 * 8;
    const uint b = address_of(slab_b) / 16 & 0x3fff;
    SM90A("wgmma.fence.sync.aligned;\n");
#pragma unroll
    for (int strip = 0; strip < 8; strip += 2) {
        asm volatile("//SM90A { .reg .pred p; setp.eq.b32 p, 0, 0; "
                     "wgmma.mma_async.sync.aligned.m64n128k32.s32.{{type_a}}.{{type_b}} "
                     "{ {{sum_operands}} }, {{descriptor_operands}}, p; }\n"
                     : {{sum_bindings}}
                     : "l"(descriptor(a + strip)), "l"(descriptor(b + strip)));
    }
    SM90A("wgmma.commit_group.sync.aligned;\n");
    SM90A("wgmma.wait_group.sync.aligned 1;\n");
}

INLINE void finish_sums(int* d) {
    SM90A("wgmma.wait_group.sync.aligned 0;\n");
    pin_sums(d);
}

// The real row (x) and column (y) of a sum.
INLINE int2 sum_place(int e) {
    const uint item = get_local_id(0);
    return (int2)(item / 32 * 16 + item % 32 / 4 + e / 2 % 2 * 8, e / 4 * 8 + item % 4 * 2 + e % 2);
}
