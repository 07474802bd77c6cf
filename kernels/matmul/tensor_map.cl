// A tensor map tells the copy engine the shape of an operand in place. OpenCL has no call to make
// one, and the host does not know a buffer's address, so a warp writes it.
#define MAP 8 // in strips, which is also its alignment

#define SET_FIELD(field, operands, ...) \
    asm volatile("//SM90A tensormap.replace.tile." field ".shared::cta.b1024." operands ";\n" \
                 :: __VA_ARGS__ : "memory")

#define SET_AXIS(at, axis, length, box) \
    SET_FIELD("global_dim", "b32 [%0], " #axis ", %1", "r"(at), "r"((uint)(length))); \
    SET_FIELD("box_dim", "b32 [%0], " #axis ", %1", "r"(at), "r"((uint)(box))); \
    SET_FIELD("element_stride", "b32 [%0], " #axis ", %1", "r"(at), "r"(1u))

// For `matrices` of `lines` x `k` entries. A box of the map is a slab, or one of its squares. What
// lies outside the matrix arrives as zeros, and float32 arrives rounded to tf32.
INLINE void write_map(const int side, global strip_t* map, local strip_t* draft,
                      global const strip_t* operand, ulong matrices, ulong lines, ulong k) {
    const uint at = address_of(draft), lane = get_local_id(0) % 32;
    const ulong fast = LINES_LAST(side) ? lines : k, slow = LINES_LAST(side) ? k : lines;
    ((local uint*)draft)[lane] = 0;
    join_warp();
    if (lane == 0) {
        SET_FIELD("global_address", "b64 [%0], %1", "r"(at), "l"((ulong)operand));
        SET_FIELD("rank", "b32 [%0], 2", "r"(at)); // less one
        SET_AXIS(at, 0, fast, DEPTH);
        SET_AXIS(at, 1, slow, LINES_LAST(side) ? DEPTH : TILE(side));
        SET_AXIS(at, 2, matrices, 1);
        SET_FIELD("global_stride", "b64 [%0], 0, %1", "r"(at), "l"(fast * sizeof(E)));
        SET_FIELD("global_stride", "b64 [%0], 1, %1", "r"(at), "l"(slow * fast * sizeof(E)));
        SET_FIELD("elemtype", "b32 [%0], {{element_type}}", "r"(at));
        SET_FIELD("interleave_layout", "b32 [%0], 0", "r"(at));
        SET_FIELD("swizzle_mode", "b32 [%0], 3", "r"(at)); // 128 bytes
        SET_FIELD("fill_mode", "b32 [%0], 0", "r"(at));
    }
    join_warp();
    asm volatile("//SM90A tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
                 ".sync.aligned [%0], [%1], 128;"
                 " fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"
                 " cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;\n"
                 :: "l"((ulong)map), "r"(at) : "memory");
}

INLINE void copy_box(local strip_t* to, global const strip_t* map, int fast, int slow, int matrix,
                     local ulong* signal) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3, %4}], [%5];"
                 :: "r"(address_of(to)), "l"((ulong)map), "r"(fast), "r"(slow), "r"(matrix),
                    "r"(address_of(signal)) : "memory");
}

// The lines of an operand that a tile needs.
typedef struct {
    global const strip_t* from; // in place, its map; else its first piece
    int matrix, line;
} source_t;

// Run by the whole work-group, before a barrier. Returns what `source_t.from` counts from.
INLINE global const strip_t* open_operand(const int side, global const strip_t* operand,
                                          global strip_t* maps, local strip_t* drafts,
                                          ulong matrices, ulong lines, ulong k) {
    if (IN_PLACE(side) && get_local_id(0) / 32 == side) {
        write_map(side, maps + side * MAP, drafts + side * MAP, operand, matrices, lines, k);
    }
    return IN_PLACE(side) ? maps + side * MAP : operand;
}

INLINE void copy_piece(const int side, local strip_t* stage, source_t source, int step,
                       local ulong* signal) {
    local strip_t* to = stage + PLACE_IN_STAGE(side);
    if (!IN_PLACE(side)) {
        copy_strips(to, source.from + (long)step * PIECE(side), PIECE(side), signal);
    } else if (!LINES_LAST(side)) {
        copy_box(to, source.from, step * DEPTH, source.line, source.matrix, signal);
    } else {
#pragma unroll
        for (int square = 0; square < TILE(side) / DEPTH; ++square) {
            copy_box(to + square * SQUARE, source.from, source.line + square * DEPTH, step * DEPTH,
                     source.matrix, signal);
        }
    }
}
