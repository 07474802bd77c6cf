// {{passes}} passes in one launch, so that the data between them stays in the cache.
//
// The slabs form blocks, each shared by `groups` work-groups, and `ring` holds `ring_blocks` of them.
// The group with ticket t does share t of the first pass, and an earlier share of each later pass.
// It waits only for lower tickets, which are already running, so it cannot deadlock.
//
// In place, a group does its share of the last pass first, and its share of the first pass then
// overwrites what it has just read. The same lines stay in the cache, and none has to be freed.
enum { passes = {{passes}}, groups = {{groups}}, in_place = {{in_place}} };
enum { ring_blocks = {{blocks}}, block_slabs = {{block_slabs}}, slab = {{slab}} };

// How many of a block's shares are done.
#define FINISHED(block, pass) (counts + 1 + (block) * passes + (pass))

CLW_INLINE void wait_for(global uint* count) {
    if (get_local_id(0) == 0)
        while (acquire(count) < groups) {}
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

CLW_KERNEL void fft_ring(CLW_PARAMS, global cplx* between, global cplx* ring, global uint* counts,
                         long slabs{{tables}}) {
    local uint4 scratch[{{scratch_quads}}];
    local int ticket;
    if (get_local_id(0) == 0) ticket = atomic_inc(counts);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int blocks = ((clw_index)slabs + block_slabs - 1) / block_slabs;
{{shares}}
}
