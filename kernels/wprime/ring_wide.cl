// As ring_narrow.cl, for an odd modulus below R = 2^128.
typedef ulong2 number;

typedef struct {
    number modulus, inverse, one;
} ring_t;

INLINE number from_words(ulong2 words) { return words; }
INLINE ulong2 to_words(number a) { return a; }

INLINE number wrapping_sum(number a, number b) {
    const ulong low = a.x + b.x;
    return (number)(low, a.y + b.y + (low < a.x));
}

INLINE number subtract(ring_t ring, number a, number b) {
    const number difference = (number)(a.x - b.x, a.y - b.y - (a.x < b.x));
    const bool borrows = a.y < b.y || (a.y == b.y && a.x < b.x);
    return wrapping_sum(difference, borrows ? ring.modulus : (number)(0));
}

INLINE number low_half(number a, number b) {
    const ulong2 low = full_product(a.x, b.x);
    return (number)(low.x, low.y + a.x * b.y + a.y * b.x);
}

// a b + c + d, which is at most 2^128 - 1.
INLINE ulong2 product_and_words(ulong a, ulong b, ulong c, ulong d) {
    return wrapping_sum(wrapping_sum(full_product(a, b), (number)(c, 0)), (number)(d, 0));
}

INLINE number high_half(number a, number b) {
    const ulong2 cross = product_and_words(a.x, b.y, full_product(a.x, b.x).y, 0);
    const ulong2 middle = product_and_words(a.y, b.x, cross.x, 0);
    return product_and_words(a.y, b.y, cross.y, middle.y);
}

INLINE number multiply(ring_t ring, number a, number b) {
    const number quotient = low_half(low_half(a, b), ring.inverse);
    return subtract(ring, high_half(a, b), high_half(quotient, ring.modulus));
}
