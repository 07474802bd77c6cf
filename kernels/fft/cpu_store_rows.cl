// The reverse of the load.
{
    enum { whole = {{length}} / run * run };
    vector_t* const squares = (vector_t*){{spare}};
#pragma nounroll
    for (int k = 0; k < {{length}}; k += run) {
        vector_t t[lanes];
#pragma unroll
        for (int e = 0; e < lanes; ++e) t[e] = *(vector_t*)({{from}} + (k + e / 2) * width + e % 2 * imag);
        transpose_{{vector}}(t);
#pragma unroll
        for (int e = 0; e < lanes; ++e) squares[2 * k + e] = t[e];
        FETCH({{fetches}})
    }
#pragma nounroll
    for (int row = 0; row < width; ++row) {
#pragma nounroll
        for (int k = 0; k < whole; k += run) PUT_RUN(squares[2 * k + row], first_row + row, k, 0)
#pragma nounroll
        for (int k = whole; k < {{length}}; ++k) STORE(first_row + row, k, ((cplx*)(squares + 2 * whole + row))[k - whole]);
    }
}
