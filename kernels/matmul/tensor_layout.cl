// How the operands reach the tensor cores. Each is either packed into slabs, as hopper.cl describes
// them, or stays in place, and then the copy engine makes the slabs.
typedef {{entry}} E; // as the tensor cores take it; a float16 is a ushort
#define FLOAT16 {{float16}}
#define FLOAT64 {{float64}}
#define SPLIT {{split}} // whether each slab is followed by one of low parts; see `split`
#define IN_PLACE(side) ((side) == A ? {{in_place_a}} : {{in_place_b}})

#define RUN (16 / (int)sizeof(E)) // entries in a strip
#define DEPTH (8 * RUN)           // of k in a slab
#define TILE(side) ((side) == A ? {{rows}} : {{columns}})
#define SLAB(side) (TILE(side) * 8)                // in strips
#define PIECE(side) (SLAB(side) * (SPLIT ? 2 : 1)) // all that one step needs of an operand

// An operand in place keeps its order of axes. If k is not its last, then each square of DEPTH
// lines in its slab is transposed.
#define LINES_LAST(side) ((side) == A ? {{lines_last_a}} : {{lines_last_b}})
#define SQUARE (DEPTH * 8) // in strips

INLINE local const E* entry_at(const int side, local const strip_t* slab, int line, int k) {
    const int slow = LINES_LAST(side) ? line / DEPTH * DEPTH + k : line;
    const int fast = LINES_LAST(side) ? line % DEPTH : k;
    return (local const E*)(slab + swizzled(slow, fast / RUN)) + fast % RUN;
}

// Tensor cores multiply a first operand by a second, and are more particular about the second's
// order of axes. So B may be the first.
#define FIRST {{first}}
#define SECOND (1 - FIRST)

// A packed operand is [matrix, tile, step, PIECE], padded with zeros.
#define TILES(side) CEIL_DIV(LINES(side) * REAL_LINES(side), TILE(side))
#define STEPS ((clw_index)((clw_uindex)SLICE_LENGTH * PARTS / DEPTH)) // in a slice
#define PIECE_NUMBER(side, matrix, tile, step) \
    (((matrix) * TILES(side) + (tile)) * (SLICES * STEPS) + (step))
