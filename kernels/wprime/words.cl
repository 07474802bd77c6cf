// Products of 64-bit words. A 128-bit number is a ulong2, with the low word in x.
#define INLINE static inline __attribute__((always_inline))
#define GROUP {{group}}
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// These processors give both words of a product in one or two instructions.
#if {{is_cpu}} && (defined(__x86_64__) || defined(__aarch64__))
#define HAS_WIDE_MULTIPLIER
#endif

INLINE ulong2 full_product(ulong a, ulong b) {
#ifdef HAS_WIDE_MULTIPLIER
    const unsigned __int128 product = (unsigned __int128)a * b;
    return (ulong2)((ulong)product, (ulong)(product >> 64));
#else
    return (ulong2)(a * b, mul_hi(a, b));
#endif
}
