// What work-groups need to hand data to each other within one launch.
#if {{ptx}}
// The ring is to stay in the cache until it is read, and to be the first to go after that.
static inline {{real}}2 get_between(global const {{real}}2* at) {
    {{real}} x, y;
    ulong policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    asm volatile("ld.global.cg.L2::cache_hint.v2.{{ptx_type}} {%0, %1}, [%2], %3;"
                 : "={{register}}"(x), "={{register}}"(y) : "l"(at), "l"(policy));
    return ({{real}}2)(x, y);
}

static inline void put_between(global {{real}}2* at, {{real}}2 value) {
    asm volatile("st.global.cg.v2.{{ptx_type}} [%0], {%1, %2};" : : "l"(at), "{{register}}"(value.x), "{{register}}"(value.y));
}

// Drops 128 bytes from the cache without writing them back.
static inline void discard_line(global {{real}}2* at) {
    asm volatile("discard.global.L2 [%0], 128;" : : "l"(at) : "memory");
}

static inline uint acquire(global uint* count) {
    uint seen;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(count) : "memory");
    return seen;
}

static inline void release(global uint* count) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(count) : "memory");
}
#else
#define get_between(at) (*(at))
#define put_between(at, value) (*(at) = (value))
#define acquire(count) atomic_or(count, 0)
#define release(count) atomic_inc(count)
#endif
