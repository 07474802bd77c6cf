// Transforms first to first + {{width}} - 1, on one work-item.
CLW_INLINE void {{pass}}_tile(PASS_PARAMS, global const cplx* restrict table0, local uchar* unused,
                              const clw_index first, const clw_index limit) {
    const int last_row = min(limit - first, (clw_index){{width}}) - 1;
#define LOAD(row, k) {{pass}}_load(PASS_ARGS, first, {{whole_tiles}} || row < last_row ? row : last_row, k)
#define STORE(row, k, value) if ({{whole_tiles}} || row <= last_row) {{pass}}_store(PASS_ARGS, first, row, k, value)
{{body}}
#undef LOAD
#undef STORE
}
