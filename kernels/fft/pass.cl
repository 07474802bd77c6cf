CLW_KERNEL void fft_pass(CLW_PARAMS, global cplx* between, global const cplx* restrict table,
                         long first, long limit, long shift) {
    local uint4 scratch[{{scratch_quads}}];
    {{pass}}_tile(CLW_ARGS, between, 0, {{shifts}} ? shift : 0, false, table, (local uchar*)scratch,
                  (clw_index)first + (clw_index)get_group_id(0) * {{width}}, limit);
}
