// Between two passes, element k of column c turns by root(k c). Only the powers of two of a
// butterfly's step are computed afresh; the rest are their products.
{
    const {{integer}} c = {{column}};
    cplx step[{{radix}}], w[{{radix}}];
#pragma unroll
    for (int q = 1; q < {{radix}}; ++q)
        if (q == FFT_TOP_BIT(q)) step[q] = {{root}}(c * (q * {{butterflies}}));
#pragma unroll
    for (int i = 0; i < {{turns}}; ++i) {
#pragma unroll
        for (int q = 0; q < {{radix}}; ++q) {
            w[q] = q == 0 ? {{root}}(c * min(lane_{{map}} + i * {{lanes}}, {{butterflies}} - 1))
                          : times_{{real}}(w[q - FFT_TOP_BIT(q)], step[FFT_TOP_BIT(q)]);
            {{v}}[i * {{radix}} + q] = times_{{real}}({{v}}[i * {{radix}} + q], w[q]);
        }
    }
}
