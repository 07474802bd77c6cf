{
    enum { whole = {{length}} / lanes * lanes };
#pragma nounroll
    for (int k = 0; k < whole; k += lanes) {
        const vector_t x = *(vector_t*)({{from}} + k), y = *(vector_t*)({{from}} + k + imag);
        PUT_RUN({{low}}, 0, k, 0)
        PUT_RUN({{high}}, 0, k + run, 0)
    }
#pragma nounroll
    for (int k = whole; k < {{length}}; ++k) STORE(0, k, ((cplx)({{from}}[k], {{from}}[k + imag])));
}
