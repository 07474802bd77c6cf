// Products of 64-bit words. A 128-bit number is a ulong2, with the low word in x.
#define INLINE static inline __attribute__((always_inline))
#define GROUP {{group}}
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

#if {{is_cpu}} && (defined(__x86_64__) || defined(__aarch64__))
#define HAS_WIDE_MULTIPLIER
#endif

INLINE ulong half_product(uint a, uint b) { return (ulong)a * b; }

INLINE ulong2 full_product(ulong a, ulong b) {
#if defined(HAS_WIDE_MULTIPLIER)
    const unsigned __int128 product = (unsigned __int128)a * b;
    return (ulong2)((ulong)product, (ulong)(product >> 64));
#elif {{has_ptx}}
    ulong low, high;
    asm("{ .reg .u32 a0, a1, b0, b1, r0, r1, r2, r3;\n"
        "mov.b64 {a0, a1}, %2;  mov.b64 {b0, b1}, %3;\n"
        "mul.lo.u32 r0, a0, b0;  mul.hi.u32 r1, a0, b0;\n"
        "mul.lo.u32 r2, a1, b1;  mul.hi.u32 r3, a1, b1;\n"
        "mad.lo.cc.u32 r1, a0, b1, r1;  madc.hi.cc.u32 r2, a0, b1, r2;  addc.u32 r3, r3, 0;\n"
        "mad.lo.cc.u32 r1, a1, b0, r1;  madc.hi.cc.u32 r2, a1, b0, r2;  addc.u32 r3, r3, 0;\n"
        "mov.b64 %0, {r0, r1};  mov.b64 %1, {r2, r3}; }"
        : "=l"(low), "=l"(high)
        : "l"(a), "l"(b));
    return (ulong2)(low, high);
#else
    const ulong low = half_product(a, b);
    const ulong cross = half_product(a, b >> 32) + (low >> 32);
    const ulong middle = half_product(a >> 32, b) + (uint)cross;
    return (ulong2)(middle << 32 | (uint)low,
                    half_product(a >> 32, b >> 32) + (cross >> 32) + (middle >> 32));
#endif
}
