// NumPy's real arithmetic where OpenCL C has no such function, or a slow one.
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

// PoCL's atan2 is a call for each element, and takes four times as long as this one.
#if {{is_float}}
CLW_INLINE float clw_atan2_float(float y, float x) {
    const float across = fabs(x), up = fabs(y);
    const bool is_steep = up > across;
    const float t = (is_steep ? across : up) / (is_steep ? up : across), z = t * t;
    // The minimax fit of atan(t) on [0, 1], whose relative error is 1.7e-8.
    const float tail = -0.075522125f + z * (0.043211833f + z * (-0.01636791f + z * 0.0029206877f));
    const float sum =
        -0.33333153f + z * (0.19993773f + z * (-0.14211056f + z * (0.10666004f + z * tail)));
    // Two zeros or two infinities have no quotient.
    const float octant = up == across ? (up == 0 ? 0 : M_PI_4_F) : t + t * z * sum;
    const float quadrant = is_steep ? M_PI_2_F - octant : octant;
    return copysign(as_int(x) < 0 ? M_PI_F - quadrant : quadrant, y);
}
#endif
#endif
