// Bit k of word w says whether first + 2 (32 w + k) is prime. `first` is odd, and at least 3.
constant uchar small_primes[] = {
    2,   3,   5,   7,   11,  13,  17,  19,  23,  29,  31,  37,  41,  43,  47,  53,  59,  61,
    67,  71,  73,  79,  83,  89,  97,  101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151,
    157, 163, 167, 173, 179, 181, 191, 193, 197, 199, 211, 223, 227, 229, 233, 239, 241, 251};

INLINE ring_t make_ring(ulong n) {
    ring_t ring = {n, n, (0 - n) % n};
    // Newton's step doubles the count of right bits, from 3.
    for (int step = 0; step < 5; ++step) {
        ring.inverse *= 2 - n * ring.inverse;
    }
    return ring;
}

INLINE bool is_strong_probable_prime(ring_t ring, number base) {
    const ulong even = ring.modulus - 1;
    const int twos = 63 - (int)clz(even & (0 - even));
    const number minus_one = negate(ring, ring.one);
    number power = ring.one;
    for (ulong exponent = even >> twos; exponent != 0; exponent >>= 1) {
        power = (exponent & 1) != 0 ? multiply(ring, power, base) : power;
        base = multiply(ring, base, base);
    }
    bool passes = power == ring.one;
    for (int k = 0; k < twos; ++k) {
        passes = passes || power == minus_one;
        power = multiply(ring, power, power);
    }
    return passes;
}

// The limits are the least strong pseudoprimes to the first 4 and 7 primes; 12 suffice past 2^64.
INLINE bool passes_miller_rabin(ulong n) {
    const int bases = n < 3215031751UL ? 4 : n < 341550071728321UL ? 7 : 12;
    const ring_t ring = make_ring(n);
    number base = 0;
    for (int k = 0, value = 0; k < bases; ++k) {
        for (; value < small_primes[k]; ++value) {
            base = add(ring, base, ring.one);
        }
        if (!is_strong_probable_prime(ring, base)) {
            return false;
        }
    }
    return true;
}

// Marks those of start, start + 2, ... that are multiples of a smaller odd prime below 256.
INLINE uint multiples(ulong start) {
    uint bits = 0;
    for (int k = 1; k < (int)sizeof small_primes; ++k) {
        const uint p = small_primes[k];
        const uint gap = (p - (uint)(start % p)) % p;
        const uint offset = gap % 2 == 0 ? gap : gap + p;
        for (uint bit = offset / 2 + (start + offset == p ? p : 0); bit < 32; bit += p) {
            bits |= 1U << bit;
        }
    }
    return bits;
}

KERNEL void mark_primes(CLW_PARAMS, ulong first, uint candidates, global uint* words) {
    const uint word = get_global_id(0);
    if (32 * word >= candidates) {
        return;
    }
    const ulong start = first + 64UL * word;
    uint bits = ~multiples(start) & ~0U >> (32 - min(candidates - 32 * word, 32U));
    for (uint left = bits; left != 0; left &= left - 1) {
        const uint lowest = left & (0 - left);
        const ulong n = start + 2 * (31 - clz(lowest));
        if (n > 256 * 256 && !passes_miller_rabin(n)) {
            bits ^= lowest;
        }
    }
    words[word] = bits;
}
