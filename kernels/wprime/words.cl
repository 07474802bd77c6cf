// Products of 64-bit words. A 128-bit number is a ulong2, with the low word in x.
#define INLINE static inline __attribute__((always_inline))
#define GROUP {{group}}
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

#if {{is_cpu}} && (defined(__x86_64__) || defined(__aarch64__))
#define HAS_WIDE_MULTIPLIER
#endif

INLINE ulong half_product(uint a, uint b) { return (ulong)a * b; }

INLINE ulong2 full_product(ulong a, ulong b) {
#ifdef HAS_WIDE_MULTIPLIER
    const unsigned __int128 product = (unsigned __int128)a * b;
    return (ulong2)((ulong)product, (ulong)(product >> 64));
#else
    // a * b and mul_hi(a, b) would each compute the partial products.
    const ulong low = half_product(a, b);
    const ulong cross = half_product(a, b >> 32) + (low >> 32);
    const ulong middle = half_product(a >> 32, b) + (uint)cross;
    return (ulong2)(middle << 32 | (uint)low,
                    half_product(a >> 32, b >> 32) + (cross >> 32) + (middle >> 32));
#endif
}
