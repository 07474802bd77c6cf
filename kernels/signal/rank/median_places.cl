// Large windows are searched in a copy of the keys, which has zeros around each line, and one more
// line of zeros.
// A line has `columns` runs of RUN keys. On a GPU it is stored transposed, so that work-items
// with neighbouring runs read neighbours in memory.
#define RUN {{run}}

CLW_INLINE clw_index place_of(clw_index k, clw_index columns) {
    return {{is_transposed}} ? (clw_uindex)k % RUN * columns + (clw_uindex)k / RUN : k;
}
