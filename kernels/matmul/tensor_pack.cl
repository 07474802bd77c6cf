// Copies the operands that cannot stay in place into slabs. An item moves one strip of k from each
// of 4 lines, so its loads are wide whichever axis is last.
#define GROUP_LINES {{group_lines}}

// The nearest value with 11 significant bits, as the copy engine rounds an operand in place.
INLINE float to_tf32(float x) {
    uint bits;
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
    return as_float(bits);
}

// RUN reals as the tensor cores take them. Those that were float16 lose nothing.
INLINE strip_t strip_of(const R* run) {
    union {
        strip_t whole;
        R part[16 / sizeof(R)];
    } strip;
#pragma unroll
    for (int j = 0; j < 16 / sizeof(R); ++j) {
#if FLOAT16
        uint two;
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(two) : "f"(run[2 * j + 1]), "f"(run[2 * j]));
        strip.part[j] = as_float(two);
#elif {{tf32}}
        strip.part[j] = to_tf32(run[j]);
#else
        strip.part[j] = run[j];
#endif
    }
    return strip.whole;
}

INLINE void put(const int side, strip_t x, global strip_t* to) {
#if SPLIT
    const split_t parts = split(x);
    to[0] = parts.high;
    to[SLAB(side)] = parts.low;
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
    const int length = RUN / PARTS;
    T block[4 * RUN / PARTS];
    load_block(ARGS, side, matrix, first, (step * 8 + strip) * length, 4, length,
               lines != LINES(side) || steps * 8 * length != K, block);
#pragma unroll
    for (int i = 0; i < 4 * REAL_LINES(side); ++i) {
        R run[RUN];
#pragma unroll
        for (int j = 0; j < RUN; ++j) {
            const T element = block[i / REAL_LINES(side) * length + j / PARTS];
            run[j] = real_entry(side, element, i % REAL_LINES(side), j % PARTS);
        }
        const clw_uindex line = first * REAL_LINES(side) + i;
        put(side, strip_of(run),
            packed + PIECE_NUMBER(side, matrix, line / TILE(side), step) * PIECE(side) +
                swizzled(line % TILE(side), strip));
    }
}

CLW_KERNEL void matmul_pack(PARAMS, global strip_t* restrict packed_a,
                            global strip_t* restrict packed_b, long jobs_a) {
    const clw_index job = get_group_id(0);
    if (!IN_PLACE(A) && job < jobs_a) {
        pack_slab(ARGS, A, job, packed_a);
    } else if (!IN_PLACE(B)) {
        pack_slab(ARGS, B, job - jobs_a, packed_b);
    }
}
