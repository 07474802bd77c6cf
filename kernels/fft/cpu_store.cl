{
    enum { count = {{length}} * width, whole = count / {{lanes}} * {{lanes}} };
    for (int at = 0; at < whole; at += {{lanes}}) {
        real reals[{{lanes}}], imags[{{lanes}}];
        *(unaligned_{{vector}}*)reals = *(unaligned_{{vector}}*)({{from}} + at);
        *(unaligned_{{vector}}*)imags = *(unaligned_{{vector}}*)({{from}} + at + imag);
#pragma unroll
        for (int e = 0; e < {{lanes}}; ++e) STORE(ROW_OF(at, e), ELEMENT_OF(at, e), ((cplx)(reals[e], imags[e])));
    }
    for (int at = whole; at < count; ++at)
        STORE(ROW_OF(at, 0), ELEMENT_OF(at, 0), ((cplx)({{from}}[at], {{from}}[at + imag])));
}
