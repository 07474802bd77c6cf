// A chain of row stages. A work-group has {{rows}} rows, each in the registers of {{lanes}} lanes.
// A unit is a row or, where rows are combined, a leaf of `leaf` consecutive places in a series of
// `count` rows. Overlapping rows reach {{lead}} places further, so a leaf starts that much earlier.
{{loaders}}
CLW_KERNEL void rows(CLW_PARAMS, long units, long leaf, long count) {
    local uint4 tile[{{rows}} * {{row_quads}} + 1];
    const int lane = {{lanes}} > 1 ? get_local_id(0) : 0;
    local uchar* const scratch = (local uchar*)(tile + get_local_id(1) * {{row_quads}});
    local uchar* const carried = scratch + 16 * {{scratch_quads}};
    for (int turn = 0; turn < {{turns}}; ++turn) {
        const clw_index unit = ((clw_index)get_group_id(0) * {{turns}} + turn) * {{rows}} + get_local_id(1);
        const bool wanted = unit < (clw_index)units;
        if ({{turns}} > 1 && !wanted) return;
#if {{combines}}
        const clw_index leaves = ((clw_index)count + {{lead}} + (clw_index)leaf - 1) / (clw_index)leaf;
        const clw_index series = unit / leaves, first = unit % leaves * (clw_index)leaf;
        const int steps = leaf;
#else
        const clw_index series = unit, first = 0, count = 1;
        const int steps = 1;
#endif
        {{begin_steps}}{{before}}
        // Lanes with no row still run, on row 0, since every lane must reach the barriers.
#pragma unroll 1
        for (int step = -{{lead}}; step < steps; ++step) {
            const clw_index place = first + step;
            const bool has_row = wanted && (clw_uindex)place < (clw_uindex)count;
            const bool live = has_row && step >= 0;
            const clw_index row = has_row ? series * (clw_index)count + place : 0;
#if {{combines}} && {{ptx}}
            // Hiding that the lane stays the same keeps the compiler from holding every table in
            // registers across the loop, which would leave room for few work-groups.
            int lane = get_local_id(0);
            asm volatile("" : "+r"(lane));
#elif {{combines}} && defined(__AMDGCN__)
            int lane = get_local_id(0);
            __asm__ volatile("" : "+v"(lane));
#endif
#if {{ptx}}
            __builtin_assume((uint)lane < {{lanes}});
#endif
{{chain}}
        }
        {{after}}{{end_steps}}
    }
}
