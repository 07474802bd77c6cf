// The lanes share a spectrum, and each sums some of its bands.
#if {{lanes}} > 1
local {{real}}4* const quads = (local {{real}}4*)scratch;
local {{real}}* const bins = (local {{real}}*)scratch;
#else
{{real}}4 quads[({{bins}} + 3) / 4];
{{real}}* const bins = ({{real}}*)quads;
#endif
{{unroll}}
for (int j = 0; j < {{slots}}; ++j) {
    const int k = {{lanes}} > 1 ? (j / {{run}} * {{lanes}} + lane) * {{run}} + j % {{run}} : j;
    if (k < {{bins}}) bins[k] = in[j];
}
if (lane == 0) {
    for (int k = {{bins}}; k % 4 != 0; ++k) bins[k] = 0;
}
#if {{lanes}} > 1
barrier(CLK_LOCAL_MEM_FENCE);
#endif
#define QUAD(k) quads[k]
{{unroll}}
for (int j = 0; j < {{band_slots}}; ++j) {
    const int band = min(j * {{lanes}} + lane, {{bands}} - 1);
    {{sum}}
    out[j] = total;
}
#undef QUAD
