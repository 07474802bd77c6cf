// {{description}}
// Transform first + row is column c of the array's slab o. A column is the digits that
// other passes transform, and a place inside the axis.
CLW_INLINE cplx {{pass}}_load(PASS_PARAMS, clw_index first, int row, int k) {
    const clw_index o = {{slab}}, c = {{column}};
    const clw_index other = {{other}}, inside = {{inside}};
    {{load}}
}

CLW_INLINE void {{pass}}_store(PASS_PARAMS, clw_index first, int row, int k, cplx value) {
    const clw_index o = {{slab}}, c = {{column}};
    const clw_index other = {{other}}, inside = {{inside}};
    {{store}}
}
