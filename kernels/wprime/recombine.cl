// From the convolution's residues to g(x), for x from `degree` up to the transform's size.
//
// Plane k holds y(k) = s / (Q / q) mod q for the sum s, so s = sum of y(k) Q / q, less t Q. As s is
// below Q / 4, t is the sum of y(k) / q, rounded; and every q is within 2^-20 of 2^62, relatively.
KERNEL void recombine(global const constants_t* constants, global const number* factorials,
                      global const number* inverses, global const ulong* planes, int primes,
                      int log_size, uint degree, global number* next, ulong lead_low,
                      ulong lead_high) {
    const uint x = degree + get_global_id(0);
    if (x >> log_size != 0) {
        return;
    }
    const ring_t ring = open_ring(&constants->ring);
    number sum = from_words((ulong2)(lead_low, lead_high));
    ulong turns = 1 << 29;
    for (int k = 0; k < primes; ++k) {
        const ulong y = planes[((size_t)(k + 1) << log_size) - x];
        turns += y >> 32;
        sum = add(ring, sum, multiply(ring, from_word(y), from_words(constants->cofactors[k])));
    }
    sum = add(ring, sum, multiply(ring, from_word(turns >> 30), from_words(constants->minus_q)));
    next[x] = multiply(ring, sum, multiply(ring, factorials[x], inverses[x - degree]));
}
