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
// Each level leaves an eighth as many totals. Every lane computes one, so all end with the last.
local clw_out* shared = (local clw_out*)scratch;
#pragma unroll
for (int level = 0; level < {{levels}}; ++level) {
    const int count = (({{lanes}} - 1) >> (3 * level)) + 1, next = (count + 7) / 8;
    if (level == 0 || lane < count) shared[lane] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    clw_out eight[8];
#pragma unroll
    for (int k = 0; k < 8; ++k) {
        const int at = k * next + (uint)lane % next;
        eight[k] = k * next + next <= count || (k * next < count && at < count) ? shared[at] : {{identity}};
    }
#pragma unroll
    for (int k = 7; k > 0; --k) {
        const int into = k - (k >= 4 ? 4 : k >= 2 ? 2 : 1);
        if (k * next < count) eight[into] = CLW_OWN(combine)(eight[into], eight[k]);
    }
    total = eight[0];
    shared += count;
}
#endif
out[0] = {{finished}};
