// Evaluates a group of points. Each work-item has {{unroll}} elements in flight, a group apart.
CLW_KERNEL void points(CLW_PARAMS, long count) {
    const clw_index first = (clw_index)get_group_id(0) * ({{group}} * {{unroll}}) + get_local_id(0);
    {{begin_steps}}{{type}} values[{{unroll}}];
#pragma unroll
    for (int j = 0; j < {{unroll}}; ++j)
        if (first + j * {{group}} < (clw_index)count) values[j] = load0(first + j * {{group}});
#pragma unroll
    for (int j = 0; j < {{unroll}}; ++j)
        if (first + j * {{group}} < (clw_index)count) store0(first + j * {{group}}, values[j]);{{end_steps}}
}
