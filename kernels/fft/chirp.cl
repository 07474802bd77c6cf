// exp(-pi i k^2 / n), where k is the distance from either end of a longer array; 0 from k = n on.
{{root}}
const ulong k = i >= {{length}} ? {{total}} - i : i;
if (k >= {{length}}) return (clw_out)(0);
// Past 2^32, k^2 is reduced 16 bits at a time so that no product overflows.
const ulong turn = 2UL * {{length}};
ulong phase = 0;
for (int shift = {{length}} >> 16 >> 16 ? 32 : 0; shift >= 0; shift -= 16)
    phase = ((phase << 16) + k * ({{length}} >> 16 >> 16 ? k >> shift & 0xFFFF : k)) % turn;
const clw_out w = chirp_root(phase);
#undef chirp_root
return (clw_out)(w.x, {{inverse}} ? -w.y : w.y);
