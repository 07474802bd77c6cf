// A Stockham stage of radix {{radix}} on {{stride}} interleaved transforms, which fill the vectors.
// The last vector of a run overlaps the one before it.
for (int p = 0; p < {{butterflies}}; ++p) {
    global const real* const w = (global const real*)(table0 + {{twiddles}} + p * ({{radix}} - 1));
    for (int at = 0; at < {{stride}}; at += {{lanes}}) {
        const int i = {{stride}} % {{lanes}} == 0 || at < {{stride}} - {{lanes}} ? at : {{stride}} - {{lanes}};
        const real* const from = {{from}} + {{stride}} * p + i;
        real* const to = {{to}} + {{stride}} * {{radix}} * p + i;
        split_{{vector}} v[{{radix}}];
#pragma unroll
        for (int q = 0; q < {{radix}}; ++q) {
            v[q].x = *(const unaligned_{{vector}}*)(from + q * {{stride}} * {{butterflies}});
            v[q].y = *(const unaligned_{{vector}}*)(from + q * {{stride}} * {{butterflies}} + imag);
        }
        {{butterfly}}(v);
        FETCH({{fetches}})
#pragma unroll
        for (int q = 0; q < {{radix}}; ++q) {
            const bool plain = q == 0 || {{butterflies}} == 1;
            *(unaligned_{{vector}}*)(to + q * {{stride}}) = plain ? v[q].x : v[q].x * w[2 * q - 2] - v[q].y * w[2 * q - 1];
            *(unaligned_{{vector}}*)(to + q * {{stride}} + imag) = plain ? v[q].y : v[q].x * w[2 * q - 1] + v[q].y * w[2 * q - 2];
        }
    }
}
