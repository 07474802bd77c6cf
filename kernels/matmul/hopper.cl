// What every kernel for Hopper's tensor cores shares. They read an operand from local memory in
// slabs. A slab is 128 bytes of k from each real line of a tile, and the 16-byte strips of line i
// are permuted by xor with i % 8, which is wgmma's "128-byte swizzle".
#define LOW_SCALE 1024.0f

// The compiler's target lacks wgmma, so it stands behind a marker that is cut from the PTX.
#define SM90A(instruction) asm volatile("//SM90A " instruction ::: "memory")

INLINE int swizzled(int line, int strip) {
    return line * 8 + (strip ^ (line & 7));
}

INLINE uint address_of(local const void* p) {
    return (uint)(ulong)p;
}

// The swizzle is a function of the address, and repeats every 1024 bytes.
#define SPARE_STRIPS 64
INLINE local strip_t* first_slab(local strip_t* memory) {
    return memory + (-address_of(memory) % 1024) / 16;
}

// A slab's address in strips, 64 strips from one 8 lines to the next, and the swizzle.
INLINE ulong descriptor(uint strip) {
    return (strip + (1u << 16)) | 64UL << 32 | 1UL << 62;
}

// Keeps the compiler from moving a use of these registers across a fence or a wait.
INLINE void pin(float* registers, const int count) {
#pragma unroll
    for (int e = 0; e < count; ++e) {
        asm volatile("" : "+f"(registers[e]) :: "memory");
    }
}

typedef struct {
    float4 high, low;
} split_t;

// x / 2, rounded to 11 significant bits. The other mask turns an infinity into 1 with its sign.
INLINE float high_part(float x) {
    const uint mask = fabs(x) < INFINITY ? 0xffffe000u : 0xbf800000u;
    return as_float((as_uint(0.5f * x) + 0x1000u) & mask);
}

// x / 2 = high + low / LOW_SCALE. Halving keeps a high part that was rounded up from overflowing,
// and the scale keeps the low part of a tiny value from underflowing. The low part has at most 12
// bits, so rounding it would lose as much as the tensor cores do by ignoring the last.
//
// An infinity goes in the low part, which meets only high parts: those have the other value's sign
// and are zero only with it, so the product is the infinity or NaN that it should be.
INLINE split_t split(float4 x) {
    const float4 high = (float4)(high_part(x.x), high_part(x.y), high_part(x.z), high_part(x.w));
    const split_t parts = {high, fma(-2.0f, high, x) * (0.5f * LOW_SCALE)};
    return parts;
}

