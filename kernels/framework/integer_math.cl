// NumPy's integer arithmetic where OpenCL C's differs or is undefined.
#ifndef CLW_MATH_{{T}}
#define CLW_MATH_{{T}}
CLW_INLINE {{T}} clw_floor_divide_{{T}}({{T}} a, {{T}} b) {
    if (b == 0) return 0;
    if (b < 0 && b == ({{T}})-1) return ({{T}})(0 - ({{U}})a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

CLW_INLINE {{T}} clw_remainder_{{T}}({{T}} a, {{T}} b) {
    if (b == 0 || (b < 0 && b == ({{T}})-1)) return 0;
    const {{T}} r = a % b;
    return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

CLW_INLINE {{T}} clw_power_{{T}}({{T}} a, {{T}} b) {
    {{U}} result = 1, square = a;
    for (; b > 0; b >>= 1, square *= square)
        if (b & 1) result *= square;
    return ({{T}})result;
}

CLW_INLINE {{T}} clw_shift_left_{{T}}({{T}} a, {{T}} b) {
    return ({{U}})b < 8 * sizeof a ? ({{T}})(({{U}})a << b) : 0;
}

CLW_INLINE {{T}} clw_shift_right_{{T}}({{T}} a, {{T}} b) {
    return ({{U}})b < 8 * sizeof a ? a >> b : a < 0 ? ({{T}})-1 : 0;
}
#endif
