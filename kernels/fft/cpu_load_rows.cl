// Copies the group's rows in the order of memory, to squares of one run from each. Transposing a
// square puts the rows across the vectors, and also parts the real from the imaginary.
{
    enum { whole = {{length}} / run * run };
    vector_t* const squares = (vector_t*){{spare}};
#pragma nounroll
    for (int row = 0; row < width; ++row) {
#pragma nounroll
        for (int k = 0; k < whole; k += run) GET_RUN(squares[2 * k + row], first_row + row, k, 0)
#pragma nounroll
        for (int k = whole; k < {{length}}; ++k) ((cplx*)(squares + 2 * whole + row))[k - whole] = LOAD(first_row + row, k);
    }
#pragma nounroll
    for (int k = 0; k < {{length}}; k += run) {
        vector_t t[lanes];
#pragma unroll
        for (int e = 0; e < lanes; ++e) t[e] = squares[2 * k + e];
        transpose_{{vector}}(t);
#pragma unroll
        for (int e = 0; e < lanes; ++e) *(vector_t*)({{to}} + (k + e / 2) * width + e % 2 * imag) = t[e];
        FETCH({{fetches}})
    }
}
