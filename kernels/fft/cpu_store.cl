{
    enum { count = {{length}} * width, whole = count / {{lanes}} * {{lanes}} };
    for (int at = 0; at < whole; at += {{lanes}}) {
        real x[{{lanes}}], y[{{lanes}}];
        *(unaligned_{{vector}}*)x = *(unaligned_{{vector}}*)({{from}} + at);
        *(unaligned_{{vector}}*)y = *(unaligned_{{vector}}*)({{from}} + at + imag);
#pragma unroll
        for (int e = 0; e < {{lanes}}; ++e) STORE(ROW_OF(at, e), ELEMENT_OF(at, e), ((cplx)(x[e], y[e])));
    }
    for (int at = whole; at < count; ++at)
        STORE(ROW_OF(at, 0), ELEMENT_OF(at, 0), ((cplx)({{from}}[at], {{from}}[at + imag])));
}
