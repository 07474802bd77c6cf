// Lazy Montgomery arithmetic modulo a prime q = c 2^32 + 1 just below 2^62, with R = 2^64.
constant ulong field_primes[] = {{{primes}}};

INLINE ulong half_product(uint a, uint b) { return (ulong)a * b; }

// For a below twice the bound, which is below 2^63.
INLINE ulong reduce_once(ulong a, ulong bound) {
    const ulong less = a - bound;
    return (long)less < 0 ? a : less;
}

// a b / R in [0, 2q), for any a and for b < q.
INLINE ulong field_multiply(ulong a, ulong b, ulong q) {
    const ulong2 product = full_product(a, b);
#ifdef HAS_WIDE_MULTIPLIER
    return product.y + q - full_product(product.x * (2 - q), q).y;
#else
    // As q = 1 mod 2^32, taking t q away clears a lowest half-word t: one product for each half.
    const uint c = q >> 32;
    const ulong first = half_product(product.x, c);
    const ulong second = (product.x >> 32) - (uint)first;
    return product.y + q + (ulong)((long)second >> 32) - (first >> 32) - half_product(second, c);
#endif
}
