// An element of the pairs' transform, conjugated, from two bins of the real signal's.
const clw_index bin = (clw_index)k * {{others}} + other, mirror = {{half}} - bin;
cplx a = {{bin}}, b = {{mirror}};
a.y = bin > 0 ? -a.y : 0;
b.y = bin > 0 ? -b.y : 0;
return tangle_{{real}}(a, b, bin_root(bin));
