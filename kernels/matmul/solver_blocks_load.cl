// A work-item copies TILE_COLUMNS neighbours of one row into the scratch.
CLW_KERNEL void solver_blocks_load(CLW_PARAMS, SYSTEMS, long items) {
    const long item = get_global_id(0);
    if (item >= items) {
        return;
    }
    const long i = item % height, column = item / height * TILE_COLUMNS;
    const long system = column / width, first = column % width;
    for (long j = first; j < first + TILE_COLUMNS; ++j) {
        element value = from_real(i == j ? 1 : 0);
        if (i < N && j < (IS_CHOLESKY ? i + 1 : N)) {
            value = matrix_at(system, i, j);
        }
#if !IS_CHOLESKY
        if (i < N && j >= height && j - height < COLUMNS) {
            value = side_at(system, i, j - height);
        }
#endif
        AT(i, j) = value;
    }
}
