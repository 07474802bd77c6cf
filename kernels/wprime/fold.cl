// The product of values[first] to values[end - 1], in one part for each work-group.
KERNEL void fold(global const constants_t* constants, global const number* values, uint first,
                 uint end, uint share, global ulong2* parts) {
    local number products[GROUP];
    const ring_t ring = open_ring(&constants->ring);
    const uint lane = get_local_id(0);
    first += get_group_id(0) * share;
    end = min(end, first + share);
    number product = ring.one;
    for (uint k = first + lane; k < end; k += GROUP) {
        product = multiply(ring, product, values[k]);
    }
    product = run_product(ring, products, product, lane, GROUP - 1 - lane);
    if (lane == 0) {
        parts[get_group_id(0)] = to_words(product);
    }
}
