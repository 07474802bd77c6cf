// `total` for one band, from QUAD(k), which is the four bins from 4 k. table0 has each band's first
// quad, their count, and where its weights start in table1. Neighbouring bands' weights alternate.
const int4 place = ((global const int4*)table0)[band];
global const {{real}}4* const weights = (global const {{real}}4*)table1 + place.z;
{{real}}4 sums = 0;
#pragma unroll 2
for (int quad = 0; quad < place.y; ++quad) sums = fma(QUAD(place.x + quad), weights[quad * {{lanes}}], sums);
const {{real}} total = (sums.x + sums.y) + (sums.z + sums.w);
