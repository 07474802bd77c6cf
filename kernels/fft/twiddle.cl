// Between the steps of a transform of n points: exp(-2 pi i i1 i2 / n), where i1 i2 is below n.
{{root}}
const clw_out w = twiddle_root(({{integer}})i1 * ({{integer}})i2);
#undef twiddle_root
return point_times_{{real}}(in0, (clw_out)(w.x, {{inverse}} ? -w.y : w.y));
