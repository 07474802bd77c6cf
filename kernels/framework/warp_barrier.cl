// Each row lies within one warp, which need not wait for the rest of its work-group.
#undef barrier
#define barrier(flags) asm volatile("bar.warp.sync -1;" ::: "memory")
