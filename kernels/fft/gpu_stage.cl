// A Stockham stage of radix {{radix}}, which joins transforms of {{span}} points.
#pragma unroll
for (int i = 0; i < {{turns}}; ++i) {
    if ({{span}} > 1) {
        const int phase = (uint)(lane_{{map}} + i * {{lanes}}) / {{step}} % {{span}};
        cplx w[{{radix}}];
#pragma unroll
        for (int q = 1; q < {{radix}}; ++q) {
            const int top = FFT_TOP_BIT(q);
            w[q] = {{powers}} && q != top ? times_{{real}}(w[top], w[q - top])
                                          : table0[{{twiddles}} + (q - 1) * {{span}} + phase];
            {{v}}[i * {{radix}} + q] = times_{{real}}({{v}}[i * {{radix}} + q], w[q]);
        }
    }
    {{butterfly}}({{v}} + i * {{radix}});
}
