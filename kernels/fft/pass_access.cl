// {{description}}
CLW_INLINE global cplx* {{pass}}_source(PASS_PARAMS, clw_index first, int row, int k) {
    {{place}}
    return {{source}};
}

CLW_INLINE cplx {{pass}}_load(PASS_PARAMS, clw_index first, int row, int k) {
    {{place}}
    {{load}}
}

CLW_INLINE void {{pass}}_store(PASS_PARAMS, clw_index first, int row, int k, cplx value) {
    {{place}}
    {{store}}
}
