// Unsigned integers that sort as floating values do, with NaN last.
typedef {{real}} real_t;
typedef {{bits}} bits_t;
#define SIGN_BIT ((bits_t)1 << (8 * sizeof(bits_t) - 1))
#define ALL_ONES (~(bits_t)0)
#define FRACTION (((bits_t)1 << {{fraction_bits}}) - 1)

// The flipped bits rise from the negative NaNs, through the numbers, to the positive NaNs.
// Subtracting the count of the first wraps them round to the end. No bit is lost.
CLW_INLINE bits_t exact_key(real_t x) {
    const bits_t bits = as_{{bits}}(x);
    return (bits ^ (bits >= SIGN_BIT ? ALL_ONES : SIGN_BIT)) - FRACTION;
}

CLW_INLINE real_t real_of_key(bits_t key) {
    const bits_t flipped = key + FRACTION;
    return as_{{real}}(flipped ^ (flipped >= SIGN_BIT ? SIGN_BIT : ALL_ONES));
}

// The two zeros have one key, and so have all NaNs. A stable sort needs that.
CLW_INLINE bits_t tied_key(real_t x) {
    const bits_t key = exact_key(x);
    return isnan(x) ? ALL_ONES : key + (as_{{bits}}(x) == SIGN_BIT);
}
