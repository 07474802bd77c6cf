// Where an item's sum lies in the tile: the row in x, the column in y.
INLINE int2 place_of(uint e) {
    return FIRST == A ? lines_of(e) : lines_of(e).yx;
}
