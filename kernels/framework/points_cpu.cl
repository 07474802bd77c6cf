// Evaluates a group of points. Each work-item has a block of elements, and walks it row by row, so
// that the inner loop has no division and can be vectorised.
CLW_KERNEL void points(CLW_PARAMS, long count, long row_length) {
    const clw_index length = row_length;
    const clw_index first = (clw_index)get_group_id(0) * {{block}};
    {{begin_steps}}clw_index left = min((clw_index)count - first, (clw_index){{block}});
    for (clw_index row = first / length, begin = first % length; left > 0; ++row, begin = 0) {
        const clw_index end = min(length, begin + left);
        for (clw_index k = begin; k < end; ++k) store0(row, k, load0(row, k));
        left -= end - begin;
    }{{end_steps}}
}
