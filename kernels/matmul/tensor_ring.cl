// A ring of stages in local memory, which Hopper's copy engine fills. A stage is a piece of A and
// a piece of B. Work-groups have 8 warps.
#define STAGES {{stages}}
#define STAGE (PIECE(A) + PIECE(B))
#define PLACE_IN_STAGE(side) ((side) == A ? 0 : PIECE(A))
#define RING (STAGES * STAGE + SPARE_STRIPS + 2 * MAP) // with the drafts of two tensor maps

// Makes this item's writes visible to the copy engine.
INLINE void fence_async(void) {
    asm volatile("fence.proxy.async;" ::: "memory");
}

INLINE void init_signal(local ulong* signal) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address_of(signal)) : "memory");
}

// The signal changes its phase once so many strips have been copied.
INLINE void expect_strips(local ulong* signal, uint strips) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :: "r"(address_of(signal)), "r"(strips * 16) : "memory");
}

INLINE void copy_strips(local strip_t* to, global const strip_t* from, uint strips,
                        local ulong* signal) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];"
                 :: "r"(address_of(to)), "l"((ulong)from), "r"(strips * 16),
                    "r"(address_of(signal)) : "memory");
}

INLINE void await_signal(local ulong* signal, uint phase) {
    uint done;
    do {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(address_of(signal)), "r"(phase) : "memory");
    } while (!done);
}

// Counts this warp out of a stage. True in one item of the last warp to leave.
INLINE bool leaves_last(local uint* leavers) {
    uint before = 0;
    if (get_local_id(0) % 32 == 0) {
        asm volatile("atom.shared.inc.u32 %0, [%1], 7;"
                     : "=r"(before) : "r"(address_of(leavers)) : "memory");
    }
    return before == 7;
}

INLINE void join_warp(void) {
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}
