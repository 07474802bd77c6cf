// Parts the real from the imaginary, a vector at a time.
{
    enum { count = {{length}} * width, whole = count / {{lanes}} * {{lanes}} };
    for (int at = 0; at < whole; at += {{lanes}}) {
        real x[{{lanes}}], y[{{lanes}}];
#pragma unroll
        for (int e = 0; e < {{lanes}}; ++e) {
            const cplx value = LOAD(ROW_OF(at, e), ELEMENT_OF(at, e));
            x[e] = value.x, y[e] = value.y;
        }
        *(unaligned_{{vector}}*)({{to}} + at) = *(unaligned_{{vector}}*)x;
        *(unaligned_{{vector}}*)({{to}} + at + imag) = *(unaligned_{{vector}}*)y;
    }
    for (int at = whole; at < count; ++at) {
        const cplx value = LOAD(ROW_OF(at, 0), ELEMENT_OF(at, 0));
        {{to}}[at] = value.x, {{to}}[at + imag] = value.y;
    }
}
