// A chain of row stages. A work-group has {{rows}} rows, each in the registers of {{lanes}} lanes.
// A unit is a row or, under a fold, a leaf of `leaf` consecutive rows out of every `fold_count`.
{{loaders}}
CLW_KERNEL void rows(CLW_PARAMS, long units, long leaf, long fold_count) {
    local uint4 tile[{{rows}} * {{scratch_quads}} + 1];
    const int lane = {{lanes}} > 1 ? get_local_id(0) : 0;
    local uchar* const scratch = (local uchar*)(tile + get_local_id(1) * {{scratch_quads}});
    for (int turn = 0; turn < {{turns}}; ++turn) {
        const clw_index unit = ((clw_index)get_group_id(0) * {{turns}} + turn) * {{rows}} + get_local_id(1);
        const bool wanted = unit < (clw_index)units;
        if ({{turns}} > 1 && !wanted) return;
#if {{folds}}
        const clw_index leaves = ((clw_index)fold_count + (clw_index)leaf - 1) / (clw_index)leaf;
        const clw_index first = unit % leaves * (clw_index)leaf;
        const clw_index first_row = unit / leaves * (clw_index)fold_count + first;
        const int steps = leaf, live_steps = wanted ? min((clw_index)leaf, (clw_index)fold_count - first) : 0;
#else
        const clw_index first_row = unit;
        const int steps = 1, live_steps = wanted;
#endif
        {{begin_steps}}{{before}}
        // Lanes with no row still run, on row 0, since every lane must reach the barriers.
#pragma unroll 1
        for (int step = 0; step < steps; ++step) {
            const bool live = step < live_steps;
            const clw_index row = live ? first_row + step : 0;
#if {{folds}} && {{ptx}}
            // Hiding that the lane stays the same keeps the compiler from holding every table in
            // registers across the loop, which would leave room for few work-groups.
            int lane = get_local_id(0);
            asm volatile("" : "+r"(lane));
#elif {{folds}} && defined(__AMDGCN__)
            int lane = get_local_id(0);
            __asm__ volatile("" : "+v"(lane));
#endif
{{chain}}
        }
        {{after}}{{end_steps}}
    }
}
