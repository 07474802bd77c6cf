// float64 on mma.sync, with the functions of tensor_wgmma.cl. The warps stand 2 x 4 in the tile,
// and each makes DOWN x ACROSS fragments of 16 x 8.
#define DOWN 4
#define ACROSS (TILE(B) / 32)
#define SUMS (DOWN * ACROSS * 4)

typedef struct {
    double total[SUMS];
} sums_t;

// An item's first row (x) and first line of B (y). Of each 16 rows, it has two neighbours.
INLINE int2 first_lines(void) {
    const uint warp = get_local_id(0) / 32, quad = get_local_id(0) % 32 / 4;
    return (int2)(warp / 4 * DOWN * 16 + 2 * quad, warp % 4 * ACROSS * 8 + quad);
}

INLINE int2 pair_place(int pair) {
    const int2 first = first_lines();
    return (int2)(first.x + pair / (2 * ACROSS) * 16 + pair % 2,
                  (first.y & ~7) + pair / 2 % ACROSS * 8 + get_local_id(0) % 4 * 2);
}

// a0 and a1 hold both rows, at the k of b.x and of b.y.
INLINE void add_fragment(double* d, double2 a0, double2 a1, double2 b) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
                 : "d"(a0.x), "d"(a0.y), "d"(a1.x), "d"(a1.y), "d"(b.x), "d"(b.y));
}

INLINE void clear_sums(sums_t* sums) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] = 0;
    }
}

// A and B may take k in any one order. Strips 0, 3, 4, 7 and then the rest has no bank conflicts.
INLINE void begin_stage(sums_t* sums, local const strip_t* stage) {
    const int2 first = first_lines();
#pragma unroll
    for (int rest = 0; rest < 2; ++rest) {
        const int strip = (get_local_id(0) % 4 * 2 + get_local_id(0) % 2) ^ rest;
        local const strip_t* a0 = stage + swizzled(first.x, strip);
        local const strip_t* a1 = stage + swizzled(first.x + 1, strip);
        local const strip_t* b = stage + PIECE(A) + swizzled(first.y, strip);
#pragma unroll
        for (int f = 0; f < DOWN * ACROSS; ++f) {
            const int down = f / ACROSS * 16 * 8, across = f % ACROSS * 8 * 8;
            add_fragment(sums->total + 4 * f, a0[down], a1[down], b[across]);
        }
    }
}

INLINE void end_stage(sums_t* sums) {}
INLINE void finish_sums(sums_t* sums) {}
