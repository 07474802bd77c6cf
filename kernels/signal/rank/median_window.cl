// A line is a stretch along the last axis. A window has SIZE columns in each of ROWS lines.
#define SIZE {{size}}
#define ROWS {{rows}}
#define AXES {{axes}} // of the window, before its last
typedef {{value}} value_t;
typedef {{key}} key_t;
#define TOP_BIT ((key_t)1 << (8 * sizeof(key_t) - 1))

// Keys are unsigned, and sort as the values do. Negative NaNs wrap round to follow the others.
#if {{is_floating}}
#define NEGATIVE_NANS (~as_{{key}}(-(value_t)INFINITY))
CLW_INLINE key_t key_of(value_t x) {
    return (as_{{key}}(x) >= TOP_BIT ? ~as_{{key}}(x) : as_{{key}}(x) | TOP_BIT) - NEGATIVE_NANS;
}
CLW_INLINE value_t value_of(key_t key) {
    key += NEGATIVE_NANS;
    return as_{{value}}(key >= TOP_BIT ? key - TOP_BIT : ~key);
}
#else
#define BIAS ((value_t)-1 < 0 ? TOP_BIT : 0)
CLW_INLINE key_t key_of(value_t x) { return (key_t)x + BIAS; }
CLW_INLINE value_t value_of(key_t key) { return key - BIAS; }
#endif

// The line that holds one row of the windows around `line`, or -1 if it is outside the array.
CLW_INLINE clw_index line_of_row(clw_index line, int row, global const long* lengths) {
    const int sizes[] = { {{sizes}} };
    clw_index rest = line, stride = 1;
    bool is_inside = true;
#pragma unroll
    for (int axis = AXES - 1; axis >= 0; --axis) {
        const clw_index length = lengths[axis], step = row % sizes[axis] - sizes[axis] / 2;
        is_inside &= rest % length + step >= 0 && rest % length + step < length;
        line += is_inside ? step * stride : 0;
        row /= sizes[axis];
        rest /= length;
        stride *= length;
    }
    return is_inside ? line : -1;
}

CLW_INLINE key_t key_at(CLW_PARAMS, clw_index line, clw_index k, clw_index length) {
    return key_of(line >= 0 && k >= 0 && k < length ? load0({{at}}) : 0);
}

CLW_INLINE void give(CLW_PARAMS, clw_index line, clw_index k, key_t key) {
    store0({{at}}, value_of(key));
}
