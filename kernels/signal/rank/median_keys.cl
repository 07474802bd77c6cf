// Makes the copy that median_places.cl describes.
CLW_KERNEL void median_keys(CLW_PARAMS, long lines, long length, long columns, global key_t* keys) {
    const clw_index pitch = columns * RUN;
    const clw_index line = (clw_index)get_global_id(0) / pitch, k = (clw_index)get_global_id(0) % pitch;
    if (line <= lines) {
        keys[line * pitch + place_of(k, columns)] =
            key_at(CLW_ARGS, line < lines ? line : -1, k - SIZE / 2, length);
    }
}
