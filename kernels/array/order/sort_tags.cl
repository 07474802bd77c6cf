// Joins each key with its position in the row, in a tag that sorts by the one and then the other.
// The parts of a wide tag hold integers of up to 53 bits: the key's high 48 bits, and its other 16
// with the position. The rows may be parts of longer ones, from `first` on.
CLW_KERNEL void sort_tags(CLW_PARAMS, long count, long length, long first) {
    const clw_index i = get_global_id(0);
    if (i >= count) {
        return;
    }
    const ulong position = first + i % (clw_index)length;
#if {{is_complex}}
    const key_t z = load0(i);
    const ulong key = upsample(major_bits(z), minor_bits(z));
#else
    const ulong key = key_of(load0(i));
#endif
#if {{is_wide}}
    store0(i, ((double2)(key >> 16, (key & 0xffff) << {{position_bits}} | position)));
#else
    store0(i, key << 32 | position);
#endif
}
