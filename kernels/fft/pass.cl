CLW_KERNEL void fft_pass(PASS_PARAMS, global const cplx* restrict table, long first, long limit) {
    local uint4 scratch[{{scratch_quads}}];
    {{pass}}_tile(PASS_ARGS, table, (local uchar*)scratch,
                  (clw_index)first + (clw_index)get_group_id(0) * {{width}}, limit);
}
