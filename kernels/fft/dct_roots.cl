// The factors between a Fourier transform and a cosine transform.
{{root}}
const clw_out w = dct_root(({{integer}})i * {{step}} + {{offset}});
#undef dct_root
return (clw_out)(w.x, i >= {{conjugate_from}} ? -w.y : w.y) * (i == 0 ? {{first_scale}} : {{scale}});
