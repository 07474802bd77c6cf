// From the last pass of one transform to the first of the next, through the stages between them.
CLW_INLINE cplx {{pass}}_relay(PASS_PARAMS, clw_index first, int row, int k, cplx value) {
    {{place}}
    const cplx x = {{relayed}};
    return {{entering}};
}
#define RELAY(row, k, value) ({{whole_tiles}} || row <= last_row ? {{pass}}_relay(PASS_ARGS, first, row, k, value) : value)
