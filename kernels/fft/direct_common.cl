// What the direct convolution's kernels share. The arrays are planes of rows of columns of channels.
// A tile of ROWS x COLUMNS results takes the taps in parts of TAP_ROWS x TAP_COLUMNS, in order.
#define RANK {{rank}}
#define CHANNELS {{channels}}
#define ROWS {{rows}}
#define COLUMNS {{columns}}
#define TAP_ROWS {{tap_rows}}
#define TAP_COLUMNS {{tap_columns}}
#define WHOLE_ROWS {{whole_rows}} // a part has every column of the taps
#define ONE_PART {{one_part}}
#define COMPLEX_SIGNAL {{complex_signal}}
#define COMPLEX_TAPS {{complex_taps}}
#define CORRELATES {{correlates}}

typedef {{real}} real;
typedef {{real}}2 cplx;
typedef {{sum}} Sum;

// Result k needs `taps` samples, from `history` before sample k.
typedef struct {
    clw_index count, length, taps, history;
    clw_index stride;      // of the signal, in planes
    clw_index taps_stride; // between the taps of one result
    clw_index own_stride;  // between the taps of neighbouring results
} Axis;

#define DIRECT_PARAMS CLW_PARAMS, global const {{stored_tap}}* restrict taps, long tiles{{histories}}
#define AXES { {{axes}} }
#define DOWN axes[RANK - 2]
#define ACROSS axes[RANK - 1]

CLW_INLINE cplx sample_of({{stored_sample}} value) {
#if COMPLEX_SIGNAL
    return {{sample}};
#else
    return (cplx)({{sample}}, 0);
#endif
}

CLW_INLINE cplx tap_of({{stored_tap}} value) {
#if COMPLEX_TAPS
    const cplx tap = {{tap}};
    return (cplx)(tap.x, CORRELATES ? -tap.y : tap.y);
#else
    return (cplx)({{tap}}, 0);
#endif
}

// (re, im) += (x, y) * tap, for numbers or vectors of the given type. A real factor has no second
// part, whose zero would turn an infinity into NaN.
#define MULTIPLY_ADD(type, re, im, sample_re, sample_im, tap)                                      \
    {                                                                                              \
        re = fma(sample_re, (type)(tap.x), re);                                                    \
        if (COMPLEX_SIGNAL) im = fma(sample_im, (type)(tap.x), im);                                \
        if (COMPLEX_TAPS) im = fma(sample_re, (type)(tap.y), im);                                  \
        if (COMPLEX_SIGNAL && COMPLEX_TAPS) re = fma(sample_im, (type)(-tap.y), re);               \
    }

CLW_INLINE clw_index pieces(clw_index length, int size) {
    return (clw_uindex)(length + size - 1) / size;
}

// Takes the lowest digit off a number.
CLW_INLINE clw_index next_digit(clw_uindex* number, clw_uindex base) {
    const clw_uindex rest = *number / base, digit = *number - rest * base;
    *number = rest;
    return digit;
}

typedef struct { clw_index plane, row, column; } Place;

// Where a tile starts in the result.
CLW_INLINE Place place_of(const Axis* axes, clw_uindex tile) {
    Place place;
    place.column = next_digit(&tile, pieces(ACROSS.count, COLUMNS)) * COLUMNS;
    place.row = (RANK > 2 ? next_digit(&tile, pieces(DOWN.count, ROWS)) : tile) * ROWS;
    place.plane = RANK > 2 ? tile : 0;
    return place;
}

CLW_INLINE clw_index count_parts(const Axis* axes) {
    clw_index parts = pieces(DOWN.taps, TAP_ROWS) * pieces(ACROSS.taps, TAP_COLUMNS);
#pragma unroll
    for (int k = 0; k < RANK - 2; ++k) parts *= axes[k].taps;
    return ONE_PART ? 1 : parts;
}

typedef struct {
    Place from;    // the first sample, which may lie outside the signal
    bool inside;   // whether its plane does not
    clw_index tap; // the one that meets that sample
    int rows, columns;
} Part;

// The samples go by in rising order, so a convolution's taps go by in falling order.
#define TAP_STEP (CORRELATES ? 1 : -1)
#define TAP_AT(axis, k) ((CORRELATES ? (k) : (axis).taps - 1 - (k)) * (axis).taps_stride)

CLW_INLINE Part part_of(const Axis* axes, Place place, clw_uindex number) {
    const clw_index column = WHOLE_ROWS ? 0 : next_digit(&number, pieces(ACROSS.taps, TAP_COLUMNS)) * TAP_COLUMNS;
    const clw_index row = ONE_PART ? 0 : next_digit(&number, pieces(DOWN.taps, TAP_ROWS)) * TAP_ROWS;
    Part part;
    part.from.plane = 0;
    part.from.row = place.row + row - DOWN.history;
    part.from.column = place.column + column - ACROSS.history;
    part.inside = true;
    part.tap = TAP_AT(DOWN, row) + TAP_AT(ACROSS, column);
    part.rows = ONE_PART ? TAP_ROWS : min(DOWN.taps - row, (clw_index)TAP_ROWS);
    part.columns = WHOLE_ROWS ? TAP_COLUMNS : min(ACROSS.taps - column, (clw_index)TAP_COLUMNS);
    clw_uindex plane = place.plane;
#pragma unroll
    for (int k = RANK - 3; k >= 0; --k) {
        const clw_index own = k > 0 ? next_digit(&plane, axes[k].count) : plane;
        const clw_index tap = ONE_PART ? 0 : next_digit(&number, axes[k].taps);
        const clw_index at = own + tap - axes[k].history;
        part.inside = part.inside && at >= 0 && at < axes[k].length;
        part.from.plane += part.inside ? at * axes[k].stride : 0;
        part.tap += TAP_AT(axes[k], tap) + own * axes[k].own_stride;
    }
    return part;
}
