// Up to BITS levels: each work-item owns RADIX values, 2^log_stride apart.
KERNEL void {{direction}}_pass(global ulong* data, global const ulong* roots, int root_bits,
                         int log_size, int log_stride, int levels) {
    const uint item = get_global_id(0);
    if (item >> (log_size - BITS) != 0) {
        return;
    }
    const ulong q = field_primes[get_global_id(1)];
    const uint block = item >> log_stride;
    const size_t stride = (size_t)1 << log_stride;
    data += (get_global_id(1) << log_size) + block * stride * RADIX + (item & (stride - 1));
    ulong v[RADIX];
    ulong w[RADIX];
#pragma unroll
    for (int k = 0; k < RADIX; ++k) {
        v[k] = data[k * stride];
    }
    load_roots(w, roots, root_bits, block, q);
    {{direction}}_levels(v, w, levels, q);
#pragma unroll
    for (int k = 0; k < RADIX; ++k) {
        data[k * stride] = v[k];
    }
}
