// Complex functions on (real, imaginary) pairs, with NumPy's branch cuts.
#ifndef CLW_MATH_{{T}}2
#define CLW_MATH_{{T}}2
CLW_INLINE {{T}}2 clw_multiply_{{T}}2({{T}}2 a, {{T}}2 b) {
    return ({{T}}2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Smith's method, which does not overflow where the quotient does not.
CLW_INLINE {{T}}2 clw_divide_{{T}}2({{T}}2 a, {{T}}2 b) {
    if (b.x == 0 && b.y == 0) return a / fabs(b);
    if (fabs(b.x) >= fabs(b.y)) {
        const {{T}} r = b.y / b.x;
        return ({{T}}2)(a.x + a.y * r, a.y - a.x * r) / (b.x + b.y * r);
    }
    const {{T}} r = b.x / b.y;
    return ({{T}}2)(a.x * r + a.y, a.y * r - a.x) / (b.y + b.x * r);
}

CLW_INLINE {{T}}2 clw_sqrt_{{T}}2({{T}}2 z) {
    if (z.x == 0 && z.y == 0) return ({{T}}2)(0, z.y);
    if (isinf(z.y)) return ({{T}}2)(INFINITY, z.y);
    // Scaled by a power of 4, so that the sum neither overflows nor vanishes.
    const bool large = fmax(fabs(z.x), fabs(z.y)) > 1;
    const {{T}}2 w = z * ({{T}})(large ? 0x1p-3f : 0x1p59f);
    const {{T}} t = sqrt(fabs(w.x) + hypot(w.x, w.y)) * (large ? 2 : 0x1p-30f);
    if (z.x >= 0) return ({{T}}2)(t, z.y / (2 * t));
    return ({{T}}2)(fabs(z.y) / (2 * t), copysign(t, z.y));
}

CLW_INLINE {{T}}2 clw_exp_{{T}}2({{T}}2 z) {
    const {{T}} size = exp(z.x);
    return ({{T}}2)(size * cos(z.y), z.y == 0 ? z.y : size * sin(z.y));
}

CLW_INLINE {{T}}2 clw_log_{{T}}2({{T}}2 z) {
    return ({{T}}2)(log(hypot(z.x, z.y)), atan2(z.y, z.x));
}

CLW_INLINE {{T}}2 clw_log2_{{T}}2({{T}}2 z) { return clw_log_{{T}}2(z) * {{log2_e}}; }
CLW_INLINE {{T}}2 clw_log10_{{T}}2({{T}}2 z) { return clw_log_{{T}}2(z) * {{log10_e}}; }

CLW_INLINE {{T}}2 clw_sin_{{T}}2({{T}}2 z) {
    return ({{T}}2)(z.x == 0 ? z.x : sin(z.x) * cosh(z.y), cos(z.x) * sinh(z.y));
}

CLW_INLINE {{T}}2 clw_cos_{{T}}2({{T}}2 z) {
    return ({{T}}2)(cos(z.x) * cosh(z.y), -sin(z.x) * sinh(z.x == 0 ? sign(z.y) : z.y));
}

CLW_INLINE {{T}}2 clw_sinh_{{T}}2({{T}}2 z) { return clw_sin_{{T}}2(z.yx).yx; }
CLW_INLINE {{T}}2 clw_cosh_{{T}}2({{T}}2 z) { return clw_cos_{{T}}2(({{T}}2)(-z.y, z.x)); }

// Kahan's form. Past |x| = 20 the real part is 1 to the last bit, and sinh would overflow.
CLW_INLINE {{T}}2 clw_tanh_{{T}}2({{T}}2 z) {
    if (fabs(z.x) > 20)
        return ({{T}}2)(copysign(({{T}})1, z.x), 4 * sin(z.y) * cos(z.y) * exp(-2 * fabs(z.x)));
    const {{T}} t = tan(z.y), b = 1 + t * t, s = sinh(z.x);
    return ({{T}}2)(b * sqrt(1 + s * s) * s, t) / (1 + b * s * s);
}

CLW_INLINE {{T}}2 clw_tan_{{T}}2({{T}}2 z) { return clw_tanh_{{T}}2(z.yx).yx; }

// Kahan's forms again, in which the signs of the roots' zeros pick the side of a cut.
CLW_INLINE {{T}}2 clw_asin_{{T}}2({{T}}2 z) {
    const {{T}}2 a = clw_sqrt_{{T}}2(({{T}}2)(1 - z.x, -z.y));
    const {{T}}2 b = clw_sqrt_{{T}}2(({{T}}2)(1 + z.x, z.y));
    return ({{T}}2)(atan2(z.x, a.x * b.x - a.y * b.y), asinh(a.x * b.y - a.y * b.x));
}

CLW_INLINE {{T}}2 clw_acos_{{T}}2({{T}}2 z) {
    const {{T}}2 a = clw_sqrt_{{T}}2(({{T}}2)(1 - z.x, -z.y));
    const {{T}}2 b = clw_sqrt_{{T}}2(({{T}}2)(1 + z.x, z.y));
    return ({{T}}2)(2 * atan2(a.x, b.x), asinh(b.x * a.y - b.y * a.x));
}

// Far from 0, where the squares would overflow, it is pi / 2 - 1 / z.
CLW_INLINE {{T}}2 clw_atan_{{T}}2({{T}}2 z) {
    const {{T}} size = hypot(z.x, z.y), y = fabs(z.y), pole = hypot(z.x, 1 - y);
    if (size > 0x1p60f)
        return ({{T}}2)(copysign({{pi}} / 2, z.x), isinf(size) ? 0 : z.y / size / size);
    const {{T}} rise = pole < 0x1p-30f ? 2 * log((1 + y) / pole) : log1p(4 * y / pole / pole);
    return ({{T}}2)(atan2(2 * z.x, (1 - y) * (1 + y) - z.x * z.x) / 2, copysign(rise / 4, z.y));
}

CLW_INLINE {{T}}2 clw_log1p_{{T}}2({{T}}2 z) {
    const {{T}}2 far = clw_log_{{T}}2(({{T}}2)(1 + z.x, z.y));
    if (fabs(z.x) + fabs(z.y) < 0.5f)
        return ({{T}}2)(log1p(z.x * (2 + z.x) + z.y * z.y) / 2, far.y);
    return far;
}

CLW_INLINE {{T}}2 clw_expm1_{{T}}2({{T}}2 z) {
    const {{T}} s = sin(z.y / 2);
    return ({{T}}2)(expm1(z.x) * cos(z.y) - 2 * s * s, z.y == 0 ? z.y : exp(z.x) * sin(z.y));
}

// z / |z|, as in NumPy 2.
CLW_INLINE {{T}}2 clw_sign_{{T}}2({{T}}2 z) {
    if (z.x == 0 && z.y == 0) return ({{T}}2)(0);
    if (isinf(z.x) != isinf(z.y))
        return isinf(z.x) ? ({{T}}2)(sign(z.x), 0) : ({{T}}2)(0, sign(z.y));
    return z / hypot(z.x, z.y);
}

CLW_INLINE {{T}}2 clw_sinc_{{T}}2({{T}}2 z) {
    if (z.x == 0 && z.y == 0) return ({{T}}2)(1, 0);
    return clw_divide_{{T}}2(clw_sin_{{T}}2({{pi}} * z), {{pi}} * z);
}

// Small whole exponents multiply, which keeps 1j ** 2 exact.
CLW_INLINE {{T}}2 clw_power_{{T}}2({{T}}2 a, {{T}}2 b) {
    if (b.y == 0 && fabs(b.x) < 100 && b.x == rint(b.x)) {
        int n = (int)fabs(b.x);
        {{T}}2 result = n & 1 ? a : ({{T}}2)(1, 0);
        while (n >>= 1) {
            a = clw_multiply_{{T}}2(a, a);
            if (n & 1) result = clw_multiply_{{T}}2(result, a);
        }
        return b.x < 0 ? clw_divide_{{T}}2(({{T}}2)(1, 0), result) : result;
    }
    if (a.x == 0 && a.y == 0) return b.x > 0 ? ({{T}}2)(0) : ({{T}}2)(NAN);
    return clw_exp_{{T}}2(clw_multiply_{{T}}2(b, clw_log_{{T}}2(a)));
}
#endif
