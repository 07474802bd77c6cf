// Every kernel's view of the work: for each batch, an M x K matrix A times a K x N matrix B.
#define INLINE static inline __attribute__((always_inline))
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))

// For a loop whose count is a constant only after inlining. On a plain `unroll`, recent LLVM first
// unrolls it in part, and PoCL 3.1 then miscompiles the remainder loop in a kernel with barriers.
#if defined(POCL_DEVICE_ADDRESS_BITS) || defined(__AMDGCN__)
#define UNROLL_INLINED _Pragma("clang loop unroll(full)")
#else
#define UNROLL_INLINED _Pragma("unroll")
#endif

typedef {{type}} T;
typedef {{real}} R;
typedef {{strip}} strip_t;  // 16 bytes
#define PARTS {{parts}}     // of type R in one T
#define STRIP (16 / (int)sizeof(T))

// Each length is a plain number or, so that one build serves many, an argument. Its UNIT is a
// constant that divides it.
#define N ({{n}})
#define K ({{k}})
#define M_UNIT {{m_unit}}
#define N_UNIT {{n_unit}}
#define K_UNIT {{k_unit}}

// Where M is the first length of its arrays, it is an argument that leaves the hooks' text alone.
#define FREE_ROWS {{free_rows}}
#if FREE_ROWS
#define PARAMS CLW_PARAMS, long free_rows
#define ARGS CLW_ARGS, free_rows
#define M ((clw_index)free_rows)
#else
#define PARAMS CLW_PARAMS
#define ARGS CLW_ARGS
#define M ({{m}})
#endif

// The sum over k may be cut into slices, which a second kernel adds up.
#define SLICES ({{slices}})
#define SLICE_LENGTH ({{slice_length}})
#define ONE_SLICE {{one_slice}}

// Both operands are handled alike, as lines of K elements: the rows of A and the columns of B.
#define A 0
#define B 1
#define LINES(side) ((side) == A ? M : N)
#define RAGGED(side, lines) (((side) == A ? M_UNIT : N_UNIT) % (lines) != 0) // may end in a tile

// The matrix of an operand that meets a batch.
#define MATRIX_OF(side, batch) ((clw_index)((side) == A ? {{matrix_a}} : {{matrix_b}}))

// A compiler may round `a * b + c` once or twice. Intel's chooses by the code around it, which a cut
// changes. The others always fuse where the hardware can, and their fma is slow where it cannot.
#ifdef cl_intel_subgroups
#define MAD(a, b, c) fma(a, b, c)
#else
#define MAD(a, b, c) ((a) * (b) + (c))
#endif

INLINE float from_float16(ushort bits) {
    return vload_half(0, (const private half*)&bits);
}

INLINE T multiply_add(T a, T b, T sum) {
#if PARTS == 2
    sum.x = MAD(a.x, b.x, sum.x);
    sum.y = MAD(a.x, b.y, sum.y);
    sum.x = MAD(-a.y, b.y, sum.x);
    sum.y = MAD(a.y, b.x, sum.y);
    return sum;
#else
    return MAD(a, b, sum);
#endif
}

INLINE T conjugate(T z) {
#if PARTS == 2
    z.y = -z.y;
#endif
    return z;
}

// A complex product is a real one of M x 2K by 2K x 2N, in which an element x + iy of A stands as
// [x y], and one of B as [x y; -y x]. `line` and `part` pick from those blocks.
#define REAL_LINES(side) ((side) == A ? 1 : PARTS) // for each line of the operand
INLINE R real_entry(const int side, T z, int line, int part) {
#if PARTS == 2
    return line == part ? z.x : (side == B && part == 1 ? -z.y : z.y);
#else
    return z;
#endif
}

typedef struct {
    clw_index batch, slice, row, column;
} tile_t;

// Jobs go down bands of tiles, so that those which run together share their operands in cache.
#define BAND 16
#define LOCATE(job, down, across) locate(job, down, across, SLICES)
INLINE tile_t locate(clw_index job, const clw_index down, const clw_index across,
                     const clw_uindex slices) {
    const clw_uindex sheet = (clw_uindex)job / (down * across);
    const clw_uindex place = (clw_uindex)job % (down * across);
    const clw_uindex top = place / (BAND * across) * BAND;
    const clw_uindex rest = place - top * across;
    const clw_uindex last_height = (down - 1) % BAND + 1;
    const bool last = top + BAND > down;
    const tile_t tile = {sheet / slices, sheet % slices,
                         top + (last ? rest % last_height : rest % BAND),
                         last ? rest / last_height : rest / BAND};
    return tile;
}

// Likewise for the tiles on and below the diagonal of a square, row by row.
INLINE tile_t locate_below(clw_uindex job, const clw_uindex side, const clw_uindex slices) {
    const clw_uindex count = side * (side + 1) / 2, sheet = job / count;
    tile_t tile = {sheet / slices, sheet % slices, 0, job % count};
    while (tile.column > tile.row) {
        tile.column -= ++tile.row;
    }
    return tile;
}
