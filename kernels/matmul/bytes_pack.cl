// Turns values back into the integers that they stand for. A work-group takes 32 lines of a block
// of up to 32 strips. The order of k does not change an exact sum, so a strip takes its runs a
// whole turn of the block's strips apart, and neighbouring items load neighbours.
#define PER_STEP(side) ((side) == A ? {{per_step_a}} : {{per_step_b}})

// The sum's lowest byte is the integer's.
INLINE uint byte_of(const int side, float x) {
    return as_uint(fma(x, PER_STEP(side), 0x1.8p23f));
}

INLINE uint lowest_bytes(uint4 x) {
    uint word;
    asm("{ .reg .b32 low, high; prmt.b32 low, %1, %2, 0x40; prmt.b32 high, %3, %4, 0x40; "
        "prmt.b32 %0, low, high, 0x5410; }"
        : "=r"(word) : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w));
    return word;
}

INLINE void pack_strip(PARAMS, const int side, clw_index matrix, clw_index line, clw_index block,
                       int strip, const int strips, const bool checked, global strip_t* packed) {
    T values[16];
#pragma unroll
    for (int run = 0; run < 16 / STRIP; ++run) {
        load_block(ARGS, side, matrix, line, block * 512 + (run * strips + strip) * STRIP, 1, STRIP,
                   checked, values + run * STRIP);
    }
    packed += PIECE_START(side, matrix, line / TILE_LINES, block * 4 + strip / 8);
#pragma unroll
    for (int part = 0; part < PARTS; ++part) {
        uint bytes[16], words[4];
#pragma unroll
        for (int j = 0; j < 16; ++j) {
            bytes[j] = byte_of(side, real_entry(A, values[j], 0, part));
        }
#pragma unroll
        for (int j = 0; j < 4; ++j) {
            words[j] = lowest_bytes(
                (uint4)(bytes[4 * j], bytes[4 * j + 1], bytes[4 * j + 2], bytes[4 * j + 3]));
        }
        packed[swizzled(real_line_of(line % TILE_LINES, part), strip % 8)] =
            as_float4((uint4)(words[0], words[1], words[2], words[3]));
    }
}

INLINE void pack(PARAMS, const int side, clw_uindex job, global strip_t* packed) {
    const clw_uindex blocks = CEIL_DIV(K, 512), bands = CEIL_DIV(LINES(side), 32);
    const clw_index block = job % blocks, matrix = job / blocks / bands;
    const int strips = min((clw_index)32, (STEPS - block * 4) * 8);
    const uint item = get_local_id(0);
#pragma unroll 1
    for (int turn = 0; turn < 4; ++turn) {
        const int across = item % 32, down = item / 32 + turn * 8;
        const clw_index line = job / blocks % bands * 32 + (ALONG_K(side) ? down : across);
        const int strip = ALONG_K(side) ? across : down;
        if (line >= LINES(side)) {
            break;
        }
        if (K_UNIT % 512 == 0 || block * 512 + 512 <= K) {
            pack_strip(ARGS, side, matrix, line, block, strip, 32, false, packed);
        } else if (strip < strips) {
            pack_strip(ARGS, side, matrix, line, block, strip, strips, true, packed);
        }
    }
}

CLW_KERNEL void matmul_pack_bytes(PARAMS, global strip_t* packed_a, global strip_t* packed_b,
                                  long jobs_a) {
    if ({{one_operand}} || get_group_id(0) < jobs_a) {
        pack(ARGS, A, get_group_id(0), packed_a);
    } else {
        pack(ARGS, B, get_group_id(0) - jobs_a, packed_b);
    }
}
