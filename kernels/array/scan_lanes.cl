// A work-group of a scan is [BATCH outer indices, LANES, TILE_COLUMNS].
#define BATCH {{batch}}
#define LANES {{lanes}}
#define GROUP (BATCH * LANES * TILE_COLUMNS)
#define FAN 4 // lanes that are summed in one round

#define WORDS ((int)sizeof(total_t) / 4)
typedef union {
    total_t total;
    uint words[WORDS];
} words_u;

INLINE uint own_item(void) { return (uint)get_local_id(0) % GROUP; }
INLINE uint own_lane(void) { return own_item() / TILE_COLUMNS % LANES; }

#if {{whole_warps}} && defined(__NV_CL_C_VERSION)
#define WARP_LANES (LANES < 32 ? LANES : 32)

// The value of one of the warp's items.
INLINE total_t shuffled(total_t value, uint item) {
    words_u bits = {value};
#pragma unroll
    for (int w = 0; w < WORDS; ++w) {
        asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+r"(bits.words[w]) : "r"(item));
    }
    return bits.total;
}

// As below, within each warp and then over the warps.
INLINE total_t scan_lanes(total_t* value, local total_t* shared) {
    const uint lane = own_lane() % WARP_LANES;
    total_t sum = *value;
#pragma unroll
    for (int reach = 1; reach < WARP_LANES; reach *= 2) {
        const total_t other = shuffled(sum, own_item() - reach);
        sum = lane >= reach ? combine(other, sum) : sum;
    }
    total_t earlier = shuffled(sum, own_item() - 1);
    earlier = lane > 0 ? earlier : nothing();
#if LANES <= 32
    *value = shuffled(sum, own_item() | (LANES - 1));
    return earlier;
#else
    if (lane == 31) shared[own_item() / 32] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    total_t before = sum = nothing();
#pragma unroll
    for (int warp = 0; warp < LANES / 32; ++warp) {
        before = warp == own_lane() / 32 ? sum : before;
        sum = combine(sum, shared[own_item() / LANES * (LANES / 32) + warp]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    *value = sum;
    return combine(before, earlier);
#endif
}
#else
// Returns the sum of the earlier lanes' values, and leaves the sum of all in `*value`.
INLINE total_t scan_lanes(total_t* value, local total_t* shared) {
    total_t earlier = nothing();
#pragma unroll
    for (int reach = 1; reach < LANES; reach *= FAN) {
        const int digit = own_lane() / reach % FAN;
        shared[own_item()] = *value;
        barrier(CLK_LOCAL_MEM_FENCE);
        total_t sum = nothing(), before = nothing();
#pragma unroll
        for (int k = 0; k < FAN; ++k) {
            if (k * reach < LANES) {
                before = k == digit ? sum : before;
                sum = combine(sum, shared[own_item() + (k - digit) * reach * TILE_COLUMNS]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        earlier = combine(before, earlier);
        *value = sum;
    }
    return earlier;
}
#endif
