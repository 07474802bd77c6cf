// Number-theoretic transforms, in place. Dimension 1 of a launch picks the prime and its plane.
//
// A forward level splits block b, a polynomial modulo x^2h - r(b)^2, into its remainders modulo
// x^h - r(b) and x^h + r(b), where r(2^j) is a root of unity of order 2^(j+2) and r multiplies over
// the bits of b. A backward level has the same roots, and so brings element k back to place -k.
// Values are below 4q going forward and below 2q going backward (Harvey's butterflies).
#define BITS {{radix_bits}}
#define RADIX (1 << BITS)

// Level l of `block` gets w[2^l] to w[2^(l+1) - 1]. A prime's table has r(k) and then
// r(k << root_bits), each for k below 2^root_bits.
INLINE void load_roots(ulong* w, global const ulong* roots, int root_bits, uint block, ulong q) {
    roots += get_global_id(1) << (root_bits + 1);
    const uint mask = (1U << root_bits) - 1;
#pragma unroll
    for (int level = 0; level < BITS; ++level) {
        global const ulong* low = roots + ((block << level) & mask);
#pragma unroll
        for (int k = 0; k < RADIX / 2; ++k) {
            if (k < 1 << level) {
                w[(1 << level) + k] = low[k];
            }
        }
    }
    if (block << (BITS - 1) <= mask) {
        return;
    }
#pragma unroll
    for (int level = 0; level < BITS; ++level) {
        const ulong high = roots[mask + 1 + (block << level >> root_bits)];
#pragma unroll
        for (int k = 0; k < RADIX / 2; ++k) {
            if (k < 1 << level) {
                w[(1 << level) + k] = reduce_once(field_multiply(w[(1 << level) + k], high, q), q);
            }
        }
    }
}

INLINE void forward_levels(ulong* v, const ulong* w, int levels, ulong q) {
#pragma unroll
    for (int level = 0; level < BITS; ++level) {
        const int span = RADIX / 2 >> level;
        if (level < levels) {
#pragma unroll
            for (int k = 0; k < RADIX / 2; ++k) {
                const int at = k / span * span + k;
                const ulong x = reduce_once(v[at], 2 * q);
                const ulong y = field_multiply(v[at + span], w[(1 << level) + k / span], q);
                v[at] = x + y;
                v[at + span] = x - y + 2 * q;
            }
        }
    }
}

INLINE void backward_levels(ulong* v, const ulong* w, int levels, ulong q) {
#pragma unroll
    for (int level = BITS - 1; level >= 0; --level) {
        const int span = RADIX / 2 >> level;
        if (level < levels) {
#pragma unroll
            for (int k = 0; k < RADIX / 2; ++k) {
                const int at = k / span * span + k;
                const ulong x = v[at];
                const ulong y = v[at + span];
                v[at] = reduce_once(x + y, 2 * q);
                v[at + span] = field_multiply(x - y + 2 * q, w[(1 << level) + k / span], q);
            }
        }
    }
}
