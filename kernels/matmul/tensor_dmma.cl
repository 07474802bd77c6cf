// float64 on mma.sync, with the functions of tensor_wgmma.cl. The warps stand 2 x 4 in the tile.
// Each takes so many bands of 16 lines of an operand, and makes 8 sums an item from two bands.
#define BANDS(side) (TILE(side) / ((side) == FIRST ? 32 : 64))
#define SUMS (BANDS(A) * BANDS(B) * 8)

typedef struct {
    double total[SUMS];
    // A stage's last bands. They are multiplied while the next stage's first ones are loaded.
    double4 first, second[BANDS(SECOND)];
} sums_t;

INLINE int first_line(const int side) {
    const uint warp = get_local_id(0) / 32;
    return (side == FIRST ? warp / 4 : warp % 4) * BANDS(side) * 16;
}

// Of the 16 lines in a band, each of a warp's 8 quads loads two.
INLINE int line_in_band(const int side, int quad, int which) {
    return LINES_LAST(side) ? 2 * quad + which : quad + 8 * which;
}

INLINE int2 lines_of(uint e) {
    const uint lane = get_local_id(0) % 32;
    return (int2)(
        first_line(FIRST) + e / 8 / BANDS(SECOND) * 16 + line_in_band(FIRST, lane / 4, e / 2 % 2),
        first_line(SECOND) + e / 8 % BANDS(SECOND) * 16 +
            line_in_band(SECOND, lane % 4 * 2 + e % 2, e / 4 % 2));
}

// An item's two lines of a band, at two of k, as (line 0 and line 1 at k, both at k + 1).
// A and B may take k in any one order. Strips 0, 3, 5, 6 and then the rest has no bank conflicts,
// whichever axis is last.
INLINE double4 load_band(const int side, local const strip_t* stage, int band, int rest) {
    const uint quad = get_local_id(0) % 32 / 4, item = get_local_id(0) % 4;
    const int k = 2 * ((2 * item + (item ^ item / 2) % 2) ^ rest);
    local const strip_t* lines = stage + PLACE_IN_STAGE(side) + (first_line(side) + band * 16) * 8;
    // mma wants the first operand's lines, and the second's k, in neighbouring registers. Where
    // memory has the other order, single loads cost less than moves.
    if (LINES_LAST(side) != (side == FIRST)) {
        double four[4];
#pragma unroll
        for (int e = 0; e < 4; ++e) {
            four[e] = *(volatile local const double*)entry_at(
                side, lines, line_in_band(side, quad, e % 2), k + e / 2);
        }
        return (double4)(four[0], four[1], four[2], four[3]);
    }
    const double2 x = *(local const double2*)entry_at(side, lines, line_in_band(side, quad, 0), k);
    const double2 y = *(local const double2*)entry_at(
        side, lines, line_in_band(side, quad, !LINES_LAST(side)), k + LINES_LAST(side));
    return LINES_LAST(side) ? (double4)(x, y) : (double4)(x.s0, y.s0, x.s1, y.s1);
}

INLINE void add_fragment(double* d, double4 a, double2 b) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
                 : "d"(a.s0), "d"(a.s1), "d"(a.s2), "d"(a.s3), "d"(b.s0), "d"(b.s1));
}

INLINE void clear_sums(sums_t* sums) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) {
        sums->total[e] = 0;
    }
}

INLINE void add_band(sums_t* sums, const int band, double4 first, const double4* second) {
#pragma unroll
    for (int j = 0; j < BANDS(SECOND); ++j) {
        double* d = sums->total + (band * BANDS(SECOND) + j) * 8;
        add_fragment(d, first, second[j].even);
        add_fragment(d + 4, first, second[j].odd);
    }
}

INLINE void start_sums(sums_t* sums) {
    sums->first = 0;
#pragma unroll
    for (int j = 0; j < BANDS(SECOND); ++j) {
        sums->second[j] = 0;
    }
}

INLINE void finish_sums(sums_t* sums) {
    add_band(sums, BANDS(FIRST) - 1, sums->first, sums->second);
}

// Returns once this warp no longer reads the stage.
INLINE void begin_stage(sums_t* sums, local const strip_t* stage) {
#pragma unroll
    for (int rest = 0; rest < 2; ++rest) {
        double4 second[BANDS(SECOND)];
#pragma unroll
        for (int j = 0; j < BANDS(SECOND); ++j) {
            second[j] = load_band(SECOND, stage, j, rest);
        }
#pragma unroll
        for (int i = 0; i < BANDS(FIRST); ++i) {
            const double4 first = load_band(FIRST, stage, i, rest);
            if (rest == 0 && i == 0) {
                finish_sums(sums);
            }
            if (rest == 1 && i == BANDS(FIRST) - 1) {
                sums->first = first;
            } else {
                add_band(sums, i, first, second);
            }
        }
#pragma unroll
        for (int j = 0; j < BANDS(SECOND); ++j) {
            sums->second[j] = second[j];
        }
    }
}

INLINE void end_stage(sums_t* sums, local const strip_t* stage) {}
