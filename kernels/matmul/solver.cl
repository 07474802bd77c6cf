// What the kernels of solve and cholesky share. Each rounding is spelled out, so that a system has
// the same bits in any batch.
#pragma OPENCL FP_CONTRACT OFF
typedef {{element}} element;
typedef {{real}} real;
#define IS_CHOLESKY {{is_cholesky}}

#if {{is_double}}
#define EXPONENT_BITS 0x7ff0000000000000L
#define LARGE_POWER 0x1p1022
#define bits_of as_long
#define real_with_bits as_double
#else
#define EXPONENT_BITS 0x7f800000
#define LARGE_POWER 0x1p126f
#define bits_of as_int
#define real_with_bits as_float
#endif

#if {{is_complex}}
CLW_INLINE element from_real(real x) { return (element)(x, 0); }
CLW_INLINE real real_part(element a) { return a.x; }
CLW_INLINE element conjugate(element a) { return (element)(a.x, -a.y); }
CLW_INLINE real magnitude(element a) { return fabs(a.x) + fabs(a.y); }

CLW_INLINE element product(element a, element b) {
    return (element)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

CLW_INLINE element minus_product(element c, element a, element b) {
    return (element)(fma(a.y, b.y, fma(-a.x, b.x, c.x)), fma(-a.y, b.x, fma(-a.x, b.y, c.y)));
}

// A power of two brings b near 1, so that its square neither overflows nor underflows. Equal values
// give exactly 1, so that a repeated row becomes zeros.
CLW_INLINE element quotient(element a, element b) {
    const real size = fmin(magnitude(b), LARGE_POWER);
    const real scale = real_with_bits(bits_of(2 * LARGE_POWER) - (bits_of(size) & EXPONENT_BITS));
    const element scaled = b * scale;
    const real square = fma(scaled.x, scaled.x, scaled.y * scaled.y);
    const element result = product(a * scale, conjugate(scaled)) / square;
    return a.x == b.x && a.y == b.y ? from_real(1) : result;
}
#else
CLW_INLINE element from_real(real x) { return x; }
CLW_INLINE real real_part(element a) { return a; }
CLW_INLINE element conjugate(element a) { return a; }
CLW_INLINE real magnitude(element a) { return fabs(a); }
CLW_INLINE element product(element a, element b) { return a * b; }
CLW_INLINE element minus_product(element c, element a, element b) { return fma(-a, b, c); }
CLW_INLINE element quotient(element a, element b) { return a / b; }
#endif

// The largest pivot is taken. A NaN beats every number, so that it never passes for a zero.
CLW_INLINE real pivot_size(element a) {
    const real size = magnitude(a);
    return size == size ? size : INFINITY;
}

// A candidate for the pivot as one integer: the leading bits of its size, and then its place among
// `places`, which is a power of two.
CLW_INLINE uint pivot_key(element a, int place, const uint places) {
    const real size = pivot_size(a);
    const uint leading = bits_of(size) >> (8 * sizeof(real) - 32);
    return (leading | (places - 1)) + (size != 0 ? places : 0) - place;
}

// `failed` starts as 0, and ends as UINT_MAX less the number of the first system that failed.
CLW_INLINE void report(global uint* failed, long system) {
    atomic_max(failed, UINT_MAX - (uint)system);
}

#define N {{n}}
#define COLUMNS {{columns}}
#define matrix_at(system, i, j) {{matrix_at}}
#define side_at(system, i, j) {{side_at}}
