// A row too long for the registers: its even elements are transformed while the odd ones wait in
// local memory, then the two change places, and a last stage of radix 2 joins them.
CLW_INLINE void {{pass}}_tile(PASS_PARAMS, global const cplx* restrict table0, local uchar* scratch,
                              const clw_index first, const clw_index limit) {
    const int item = get_local_id(0), lane_along = item, row_along = 0;
    const bool active = true;
    local cplx* const parked = (local cplx*)(scratch + {{exchange_bytes}}) + item;
    cplx held[{{slots}}];
    {
#define LOAD(row, k) {{pass}}_load(PASS_ARGS, first, 0, 2 * (k)), parked[j * {{lanes}}] = {{pass}}_load(PASS_ARGS, first, 0, 2 * (k) + 1)
#define STORE(row, k, value) held[j] = value
{{body}}
#undef LOAD
#undef STORE
    }
#pragma unroll
    for (int j = 0; j < {{slots}}; ++j) {
        const cplx odd = parked[j * {{lanes}}];
        parked[j * {{lanes}}] = held[j];
        held[j] = odd;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    {
#define LOAD(row, k) held[j]
#define STORE(row, k, value)                                                                       \
    const cplx even = parked[j * {{lanes}}], odd = times_{{real}}(value, half_root(k));            \
    {{pass}}_store(PASS_ARGS, first, 0, k, even + odd);                                            \
    {{pass}}_store(PASS_ARGS, first, 0, k + {{half}}, even - odd)
{{body}}
#undef LOAD
#undef STORE
    }
}
