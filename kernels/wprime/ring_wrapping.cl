// As ring_narrow.cl, for the modulus 2^64, with R = 1.
typedef ulong number;

typedef struct {
    number modulus, inverse, one;
} ring_t;

INLINE number from_words(ulong2 words) { return words.x; }
INLINE ulong2 to_words(number a) { return (ulong2)(a, 0); }
INLINE number subtract(ring_t ring, number a, number b) { return a - b; }
INLINE number multiply(ring_t ring, number a, number b) { return a * b; }
