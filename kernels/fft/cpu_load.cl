// Parts the real from the imaginary of a lone row.
{
    enum { whole = {{length}} / lanes * lanes };
#pragma nounroll
    for (int k = 0; k < whole; k += lanes) {
        vector_t a, b;
        GET_RUN(a, 0, k, 0)
        GET_RUN(b, 0, k + run, 0)
        *(vector_t*)({{to}} + k) = (vector_t)(a.even, b.even);
        *(vector_t*)({{to}} + k + imag) = (vector_t)(a.odd, b.odd);
    }
#pragma nounroll
    for (int k = whole; k < {{length}}; ++k) {
        const cplx value = LOAD(0, k);
        {{to}}[k] = value.x, {{to}}[k + imag] = value.y;
    }
}
