// Transforms first to first + {{width}} - 1, on one work-item.
CLW_INLINE void {{pass}}_tile(PASS_PARAMS, global const cplx* restrict table0, local uchar* unused,
                              const clw_index first, const clw_index limit) {
    const int last_row = {{whole_tiles}} ? {{width}} - 1 : min(limit - first, (clw_index){{width}}) - 1;
#define IS_LIVE(row) ({{whole_tiles}} || (row) <= last_row)
#define LOAD(row, k) {{pass}}_load(PASS_ARGS, first, IS_LIVE(row) ? row : last_row, k)
#define STORE(row, k, value) if (IS_LIVE(row)) {{pass}}_store(PASS_ARGS, first, row, k, value)
{{body}}
}
