// Clears the tree of scan_tree.cl, before a scan in one pass.
CLW_KERNEL void clear_tree(CLW_PARAMS, long words, global ulong* tree) {
    if (get_global_id(0) < words) tree[get_global_id(0)] = 0;
}
