// Transforms first to first + {{width}} - 1, each on {{lanes}} work-items. Neighbouring work-items
// run along a row, or across the tile where its transforms are columns in memory.
CLW_INLINE void {{pass}}_tile(PASS_PARAMS, global const cplx* restrict table0, local uchar* scratch,
                              const clw_index first, const clw_index limit) {
    const int item = get_local_id(0);
    const bool active = !{{has_idle_items}} || item < {{lanes}} * {{width}};
    const int lane_along = (uint)item % {{lanes}}, row_along = (uint)item / {{lanes}};
    const int lane_across = (uint)item / {{width}} % {{lanes}}, row_across = (uint)item % {{width}};
    const int last_row = {{whole_tiles}} ? {{width}} : min(limit - first, (clw_index){{width}}) - 1;
#define LOAD(row, k) {{pass}}_load(PASS_ARGS, first, {{whole_tiles}} ? row : min(row, last_row), k)
#define STORE(row, k, value) if ({{whole_tiles}} || row <= last_row) {{pass}}_store(PASS_ARGS, first, row, k, value)
{{body}}
#undef LOAD
#undef STORE
}
