#ifndef FFT_TRANSPOSE_{{vector}}
#define FFT_TRANSPOSE_{{vector}}
CLW_INLINE void transpose_{{vector}}({{vector}}* t) {
    {{vector}} swapped;
    {{swaps}}
}
#endif
