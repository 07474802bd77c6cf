CLW_INLINE {{vector}} {{pass}}_load_run(PASS_PARAMS, clw_index first, int row, int k) {
    const clw_index o = {{slab}}, c = {{column}};
    {{move}}
}
CLW_INLINE void {{pass}}_load_soon(PASS_PARAMS, clw_index first, int row, int k) {
    const clw_index o = {{slab}}, c = {{column}};
    {{soon}}
}
#define CAN_LOAD_RUN(row) ({{is_run}})
#define LOAD_RUN(row, k) {{pass}}_load_run(PASS_ARGS, first, row, k)
#define LOAD_SOON(later, row, k) {{pass}}_load_soon(PASS_ARGS, first + (later), row, k)
