// The signal, turned about each end for in1(0) samples. Further out, the last of those is held.
const clw_index last = {{last}};
const clw_index wanted = clamp({{position}} - {{padding}}, -(clw_index)in1(0), last + (clw_index)in1(0));
const clw_index end = clamp(wanted, (clw_index)0, last);
const clw_index mirrored = 2 * end - wanted;
const clw_out value = {{at_mirrored}};
return wanted == end ? value : 2 * {{at_end}} - value;
