// The first stage of a lone row, radix {{radix}}. Neighbouring butterflies fill the vectors, and
// their results are transposed in registers.
for (int at = 0; at < {{butterflies}}; at += {{lanes}}) {
    const int p = {{butterflies}} % {{lanes}} == 0 || at < {{butterflies}} - {{lanes}} ? at : {{butterflies}} - {{lanes}};
    global const unaligned_{{vector}}* const w = (global const unaligned_{{vector}}*)(table0 + {{twiddles}} + at * ({{radix}} - 1));
    split_{{vector}} v[{{radix}}];
#pragma unroll
    for (int q = 0; q < {{radix}}; ++q) {
        v[q].x = *(const unaligned_{{vector}}*)({{from}} + p + q * {{butterflies}});
        v[q].y = *(const unaligned_{{vector}}*)({{from}} + p + q * {{butterflies}} + imag);
    }
    {{butterfly}}(v);
    FETCH({{fetches}})
#pragma unroll
    for (int q = 1; q < {{radix}}; ++q) {
        const {{vector}} x = v[q].x * w[2 * q - 2] - v[q].y * w[2 * q - 1];
        v[q].y = v[q].x * w[2 * q - 1] + v[q].y * w[2 * q - 2];
        v[q].x = x;
    }
#pragma unroll
    for (int part = 0; part < 2; ++part) {
#pragma unroll
        for (int block = 0; block < {{radix}}; block += {{lanes}}) {
            const int q = block < {{radix}} - {{lanes}} ? block : {{radix}} - {{lanes}};
            {{vector}} t[{{lanes}}];
#pragma unroll
            for (int e = 0; e < {{lanes}}; ++e) t[e] = part == 0 ? v[q + e].x : v[q + e].y;
            transpose_{{vector}}(t);
#pragma unroll
            for (int e = 0; e < {{lanes}}; ++e)
                *(unaligned_{{vector}}*)({{to}} + {{radix}} * (p + e) + q + part * imag) = t[e];
        }
    }
}
