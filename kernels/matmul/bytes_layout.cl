// Operands packed as 8-bit integers: [matrix, tile, step, PIECE], where a piece is one slab as
// hopper.cl describes them. A complex line is two real ones, so each 16 real lines hold the real
// parts of 8 lines and then their imaginary parts. Lines past the last hold anything.
#define TILE_LINES (128 / PARTS)
#define PIECE (128 * 8) // in strips
#define TILES(side) CEIL_DIV(LINES(side), TILE_LINES)
#define STEPS CEIL_DIV(K, 128)
#define PIECE_START(side, matrix, tile, step) \
    ((((matrix) * TILES(side) + (tile)) * STEPS + (step)) * PIECE)

// Each 8 lines are shuffled, so that the four items of a quad have the sums of neighbours.
INLINE int real_line_of(uint line, int part) {
    return line / 8 * 8 * PARTS + part * 8 + line % 4 * 2 + line / 4 % 2;
}

INLINE int unshuffled(uint place) {
    return place / 2 + place % 2 * 4;
}
