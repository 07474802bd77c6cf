// The tile's code on one row, which the host brings in `in` and takes from `out`.
typedef {{real}} real;
typedef {{real}}2 cplx;
const int lane_along = lane, row_along = 0;
const bool active = true;
#define LOAD(row, k) {{load}}
#define STORE(row, k, value) { const cplx y = {{result}}; {{store}}; }
{{body}}
#undef LOAD
#undef STORE
