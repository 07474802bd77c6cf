// The packed operands, which are slabs as hopper.cl describes them.
#define SPLIT {{split}} // whether each slab is followed by one of low parts; see `split`
#define TILE(side) ((side) == A ? 128 : {{columns}})
#define SLAB(side) (TILE(side) * 8)                // in strips
#define PIECE(side) (SLAB(side) * (SPLIT ? 2 : 1)) // all that one step needs of an operand

// The line (x) and the k (y) of the real that stands at a place. In a float64 A, each 2 x 2 block
// is transposed: mma.sync wants the values of two rows in neighbouring registers.
INLINE int2 source_of(const int side, int line, int k) {
    const int flip = side == A && sizeof(R) == 8 ? (line ^ k) & 1 : 0;
    return (int2)(line ^ flip, k ^ flip);
}

// A packed operand is [matrix, tile, step, PIECE], padded with zeros.
#define TILES(side) CEIL_DIV(LINES(side) * REAL_LINES(side), TILE(side))
#define STEPS (SLICE_LENGTH / (8 * STRIP)) // in a slice
#define PIECE_START(side, matrix, tile, step) \
    ((((matrix) * TILES(side) + (tile)) * (SLICES * STEPS) + (step)) * PIECE(side))
