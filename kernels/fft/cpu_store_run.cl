CLW_INLINE void {{pass}}_store_run(PASS_PARAMS, clw_index first, int row, int k, {{vector}} value, bool streams) {
    const clw_index o = {{slab}}, c = {{column}};
    {{move}}
}
CLW_INLINE void {{pass}}_store_soon(PASS_PARAMS, clw_index first, int row, int k) {
    const clw_index o = {{slab}}, c = {{column}};
    {{soon}}
}
#define STREAMS ({{streams}})
#define CAN_STORE_RUN(row) ({{is_run}})
#define STORE_RUN(row, k, value) {{pass}}_store_run(PASS_ARGS, first, row, k, value, STREAMS)
#define STORE_SOON(later, row, k) {{pass}}_store_soon(PASS_ARGS, first + (later), row, k)
