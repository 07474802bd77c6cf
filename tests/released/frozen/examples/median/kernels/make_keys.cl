// Pads each row with zeros, and turns its values into integers that sort as they do.
CLW_KERNEL void make_keys(CLW_PARAMS, global uint* keys, long rows, long length) {
    const long padded = length + {{size}} - 1;
    const long k = get_global_id(0);
    if (k >= rows * padded) return;
    const long column = k % padded - {{size}} / 2;
    const float x = column >= 0 && column < length ? load0(k / padded * length + column) : 0.0f;
    keys[k] = isnan(x) ? UINT_MAX : signbit(x) ? ~as_uint(x) : as_uint(x) | 0x80000000u;
}
