// Copies both operands into slabs. An item moves one strip of k from each of 4 lines, so its loads
// are 16 bytes wide whichever axis is last.
#define GROUP_LINES {{group_lines}}

#if {{tf32}} && !SPLIT
// The nearest value with 11 significant bits.
INLINE float4 to_tf32(float4 x) {
    return as_float4((as_uint4(x) + 0x1000u) & 0xffffe000u);
}

// Tensor cores ignore the last 13 bits, which can be all that tells a NaN from infinity.
INLINE float4 quiet(float4 x) {
    return select(x, (float4)as_float(0x7fffffff), isnan(x));
}
#endif

INLINE void put(const int side, strip_t x, global strip_t* to) {
#if SPLIT
    const split_t parts = split(x);
    to[0] = parts.high;
    to[SLAB(side)] = parts.low;
#elif {{tf32}}
    *to = select(quiet(x), to_tf32(x), isless(fabs(x), (float4)0x1.ffep127f));
#else
    *to = x;
#endif
}

INLINE void pack_slab(PARAMS, const int side, clw_uindex job, global strip_t* packed) {
    const clw_uindex lines = TILES(side) * TILE(side) / REAL_LINES(side);
    const clw_uindex bands = CEIL_DIV(lines, GROUP_LINES), steps = SLICES * STEPS;
    const clw_index matrix = job / (bands * steps);
    const clw_index band = ALONG_K(side) ? job / steps % bands : job % bands;
    const clw_index step = ALONG_K(side) ? job % steps : job / bands % steps;
    const int strip = get_local_id(0) % 8;
    const clw_uindex first = band * GROUP_LINES + get_local_id(0) / 8 * 4;
    if (first >= lines) {
        return;
    }
    T block[4 * STRIP];
    load_block(ARGS, side, matrix, first, (step * 8 + strip) * STRIP, 4, STRIP,
               lines != LINES(side) || steps * 8 * STRIP != K, block);
#pragma unroll
    for (int i = 0; i < 4 * REAL_LINES(side); ++i) {
        union {
            strip_t whole;
            R part[STRIP * PARTS];
        } run;
#pragma unroll
        for (int j = 0; j < STRIP * PARTS; ++j) {
            const int2 from = source_of(side, i, j);
            const T element = block[from.x / REAL_LINES(side) * STRIP + from.y / PARTS];
            run.part[j] = real_entry(side, element, from.x % REAL_LINES(side), from.y % PARTS);
        }
        const clw_uindex line = first * REAL_LINES(side) + i;
        put(side, run.whole,
            packed + PIECE_START(side, matrix, line / TILE(side), step) +
                swizzled(line % TILE(side), strip));
    }
}

CLW_KERNEL void matmul_pack(PARAMS, global strip_t* restrict packed_a,
                            global strip_t* restrict packed_b, long jobs_a) {
    const clw_index job = get_group_id(0);
    if (job < jobs_a) {
        pack_slab(ARGS, A, job, packed_a);
    } else {
        pack_slab(ARGS, B, job - jobs_a, packed_b);
    }
}
