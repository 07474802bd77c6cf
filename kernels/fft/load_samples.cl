// Zeros follow the samples. Tests on k mostly fold away, and no other test keeps a load waiting.
if (k >= ({{samples}} + {{row}} - 1) / {{row}}) return 0;
const clw_index wanted = (clw_index)k * {{row}} + other;
const bool is_sample = k < {{samples}} / {{row}} || wanted < {{samples}};
const clw_index at = is_sample ? wanted : 0;
const cplx x = {{sample}};
return is_sample ? x : (cplx)0;
