// The last forward levels, on RADIX neighbours. The result is kept as the spectrum, or else
// multiplied by it and taken back through the first backward levels.
KERNEL void inner_pass(global ulong2* data, global const ulong* roots, int root_bits, int log_size,
                       global ulong2* spectrum, int keeps) {
    const uint item = get_global_id(0);
    if (item >> (log_size - BITS) != 0) {
        return;
    }
    const ulong q = field_primes[get_global_id(1)];
    const size_t plane = get_global_id(1) << (log_size - 1);
    data += plane + (size_t)item * (RADIX / 2);
    // Only this kernel reads the spectrum, so a group's part is laid out for coalesced access.
    const uint lanes = min((uint)GROUP, 1U << (log_size - BITS));
    spectrum += plane + get_group_id(0) * lanes * (RADIX / 2) + get_local_id(0);
    ulong v[RADIX];
    ulong w[RADIX];
#pragma unroll
    for (int k = 0; k < RADIX / 2; ++k) {
        const ulong2 pair = data[k];
        v[2 * k] = pair.x;
        v[2 * k + 1] = pair.y;
    }
    load_roots(w, roots, root_bits, item, q);
    forward_levels(v, w, BITS, q);
    if (keeps) {
#pragma unroll
        for (int k = 0; k < RADIX / 2; ++k) {
            spectrum[k * lanes] = (ulong2)(reduce_once(reduce_once(v[2 * k], 2 * q), q),
                                           reduce_once(reduce_once(v[2 * k + 1], 2 * q), q));
        }
        return;
    }
#pragma unroll
    for (int k = 0; k < RADIX / 2; ++k) {
        const ulong2 pair = spectrum[k * lanes];
        v[2 * k] = field_multiply(v[2 * k], pair.x, q);
        v[2 * k + 1] = field_multiply(v[2 * k + 1], pair.y, q);
    }
    backward_levels(v, w, BITS, q);
#pragma unroll
    for (int k = 0; k < RADIX / 2; ++k) {
        data[k] = (ulong2)(v[2 * k], v[2 * k + 1]);
    }
}
