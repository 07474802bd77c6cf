// Parts the real from the imaginary, a vector at a time.
{
    enum { count = {{length}} * width, whole = count / {{lanes}} * {{lanes}} };
    for (int at = 0; at < whole; at += {{lanes}}) {
        real reals[{{lanes}}], imags[{{lanes}}];
#pragma unroll
        for (int e = 0; e < {{lanes}}; ++e) {
            const cplx value = LOAD(ROW_OF(at, e), ELEMENT_OF(at, e));
            reals[e] = value.x, imags[e] = value.y;
        }
        *(unaligned_{{vector}}*)({{to}} + at) = *(unaligned_{{vector}}*)reals;
        *(unaligned_{{vector}}*)({{to}} + at + imag) = *(unaligned_{{vector}}*)imags;
    }
    for (int at = whole; at < count; ++at) {
        const cplx value = LOAD(ROW_OF(at, 0), ELEMENT_OF(at, 0));
        {{to}}[at] = value.x, {{to}}[at + imag] = value.y;
    }
}
