// Montgomery's arithmetic for an odd modulus below R = 2^64. Results are fully reduced.
typedef ulong number;

// inverse * modulus = 1 mod R, and one = R mod modulus.
typedef struct {
    number modulus, inverse, one;
} ring_t;

INLINE number from_words(ulong2 words) { return words.x; }
INLINE ulong2 to_words(number a) { return (ulong2)(a, 0); }

INLINE number subtract(ring_t ring, number a, number b) {
    return a - b + (a < b ? ring.modulus : 0);
}

// a b / R, where one factor is reduced. The low words cancel, so nothing overflows near 2^64.
INLINE number multiply(ring_t ring, number a, number b) {
    const ulong2 product = full_product(a, b);
    return subtract(ring, product.y, full_product(product.x * ring.inverse, ring.modulus).y);
}
