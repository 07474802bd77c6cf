// Reduces a row of {{length}} on {{lanes}} lanes. A lane deals its slots out to {{parts}} parts, which
// a tree combines; a second tree combines the lanes.
clw_out parts[{{parts}}];
{{unroll}}
for (int k = 0; k < {{parts}}; ++k) {
    parts[k] = {{identity}};
}
{{unroll}}
for (int first = 0; first < {{unguarded}}; first += {{parts}}) {
    {{unroll}}
    for (int k = 0; k < {{parts}}; ++k) {
        const int slot = first + k;
        parts[k] = CLW_OWN(combine)(parts[k], {{converted}});
    }
}
{{unroll}}
for (int slot = {{unguarded}}; slot < {{slots}}; ++slot) {
    if ((slot / {{run}} * {{lanes}} + lane) * {{run}} + slot % {{run}} < {{length}}) {
        parts[slot % {{parts}}] = CLW_OWN(combine)(parts[slot % {{parts}}], {{converted}});
    }
}
#pragma unroll
for (int reach = {{parts}} / 2; reach > 0; reach /= 2) {
    {{unroll}}
    for (int k = 0; k < reach; ++k) {
        parts[k] = CLW_OWN(combine)(parts[k], parts[k + reach]);
    }
}
clw_out total = parts[0];

#if {{lanes}} > 1
local clw_out* shared = (local clw_out*)scratch;
shared[lane] = total;
#pragma unroll
for (int reach = {{reach}}; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach && lane + reach < {{lanes}}) {
        total = CLW_OWN(combine)(total, shared[lane + reach]);
        shared[lane] = total;
    }
}
barrier(CLK_LOCAL_MEM_FENCE);
total = shared[0];
#endif
out[0] = {{finished}};
