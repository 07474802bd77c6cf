// A complex value is its own key. NumPy's order is by real, then imaginary part, and then come
// r + NaN j by r, NaN + r j by r, and NaN + NaN j.
typedef {{value}} value_t;
typedef value_t key_t;
#define LAST_KEY ((key_t)(NAN))

CLW_INLINE key_t key_of(value_t x) { return x; }
CLW_INLINE value_t value_of(key_t key) { return key; }

CLW_INLINE bits_t major_bits(key_t z) {
    if (isnan(z.y)) {
        return isnan(z.x) ? ALL_ONES : ALL_ONES - 2;
    }
    return isnan(z.x) ? ALL_ONES - 1 : tied_key(z.x);
}

CLW_INLINE bits_t minor_bits(key_t z) { return tied_key(isnan(z.y) ? z.x : z.y); }

CLW_INLINE bool precedes(key_t a, key_t b) {
    return major_bits(a) != major_bits(b) ? major_bits(a) < major_bits(b)
                                          : minor_bits(a) < minor_bits(b);
}

CLW_INLINE uint digit_of(key_t key, int shift) {
    const int width = 8 * sizeof(bits_t);
    return (uint)((shift < width ? minor_bits(key) : major_bits(key)) >> shift % width) & 255;
}
