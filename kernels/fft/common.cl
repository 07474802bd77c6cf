#ifndef FFT_COMMON_{{prefix}}{{real}}
#define FFT_COMMON_{{prefix}}{{real}}
CLW_INLINE {{real}}2 {{prefix}}times_{{real}}({{real}}2 a, {{real}}2 b) {
    return ({{real}}2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Between the transform Z of a real row's pairs and the row's own transform, in either direction:
// with a = Z[k], b = Z[half - k] and w = root(k, 2 half), this is twice bin k.
CLW_INLINE {{real}}2 {{prefix}}tangle_{{real}}({{real}}2 a, {{real}}2 b, {{real}}2 w) {
    const {{real}} dx = a.x - b.x, dy = a.y + b.y;
    return ({{real}}2)(w.x * dy + (w.y * dx + (a.x + b.x)), w.y * dy + ((a.y - b.y) - w.x * dx));
}

// Replaces a and b by twice the bins k and half - k.
CLW_INLINE void {{prefix}}tangle_both_{{real}}({{real}}2* a, {{real}}2* b, {{real}}2 w) {
    const {{real}} sx = a->x + b->x, sy = a->y - b->y;
    *a = {{prefix}}tangle_{{real}}(*a, *b, w);
    *b = ({{real}}2)(2 * sx - a->x, a->y - 2 * sy);
}

// exp(-2 pi i m / n) for 0 <= m < n, where step = pi / (2 n). Integers reduce the angle exactly to
// about an eighth of a turn, and Taylor's series does the rest.
#define FFT_ROOT_{{real}}(name, integer)                                                           \
    CLW_INLINE {{real}}2 name(integer m, integer n, {{real}} step) {                               \
        const int quarter = (int)((float)m * (4.0f / (float)n) + 0.5f);                            \
        const {{real}} x = ({{real}})(4 * m - quarter * n) * step, z = x * x;                      \
        const {{real}} s = x + x * z * {{sine}}, c = 1 + z * {{cosine}};                           \
        const {{real}} a = quarter & 1 ? -s : c, b = quarter & 1 ? -c : -s;                        \
        return ({{real}}2)(quarter & 2 ? -a : a, quarter & 2 ? -b : b);                            \
    }
FFT_ROOT_{{real}}({{prefix}}root_int_{{real}}, int)
FFT_ROOT_{{real}}({{prefix}}root_long_{{real}}, long)

#define FFT_TOP_BIT(q) ((q) >= 32 ? 32 : (q) >= 16 ? 16 : (q) >= 8 ? 8 : (q) >= 4 ? 4 : (q) >= 2 ? 2 : 1)
#endif
