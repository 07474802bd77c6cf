// NumPy's real arithmetic where OpenCL C has no such function.
#ifndef CLW_MATH_{{T}}
#define CLW_MATH_{{T}}
CLW_INLINE {{T}} clw_remainder_{{T}}({{T}} a, {{T}} b) {
    const {{T}} r = fmod(a, b);
    if (r == 0) return copysign(r, b);
    return (r < 0) != (b < 0) ? r + b : r;
}

// Not floor(a / b), whose quotient can round up to an integer: 1 // 0.1 is 9.
CLW_INLINE {{T}} clw_floor_divide_{{T}}({{T}} a, {{T}} b) {
    if (b == 0) return a / b;
    const {{T}} r = fmod(a, b);
    const {{T}} q = (a - r) / b - (r != 0 && (r < 0) != (b < 0) ? 1 : 0);
    if (q == 0) return copysign(q, a / b);
    // A large q can round to a half, which NumPy takes down.
    const {{T}} low = floor(q);
    return q - low > 0.5f ? low + 1 : low;
}

CLW_INLINE {{T}} clw_sinc_{{T}}({{T}} x) {
    return fabs(x) < 0x1p-30f ? 1 : sinpi(x) / ({{pi}} * x);
}
#endif
