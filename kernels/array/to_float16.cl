// The bits of the nearest float16; a tie goes to the even one.
CLW_INLINE ushort CLW_OWN(to_float16)({{real}} x) {
    float single = (float)x;
#if {{is_double}}
    // Rounding twice could make a tie of what was none. An inexact result that is cut toward zero
    // and then made odd keeps its side of every tie.
    if (isfinite(single) && single != x) {
        single = as_float((as_uint(single) - (fabs((double)single) > fabs(x) ? 1 : 0)) | 1);
    }
#endif
    ushort bits;
    vstore_half_rte(single, 0, (private half*)&bits);
    return bits;
}
