// Quantile i0 of the sorted row i1. A NaN would be last in the row.
const clw_out last = in1(i1, clw_length({{last}}));
#if {{is_complex}}
if (any(isnan(last))) {
#else
if (isnan(last)) {
#endif
    return last;
}
const {{real}} weight = table1[i0];
const clw_out low = in0(i1, table0[i0]), high = in0(i1, table0[i0] + (weight > 0));
{
{{between}}
}
