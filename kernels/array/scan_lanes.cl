// A work-group of a scan is [BATCH outer indices, LANES, TILE_COLUMNS].
#define BATCH {{batch}}
#define LANES {{lanes}}
#define GROUP (BATCH * LANES * TILE_COLUMNS)
#define FAN 4 // lanes that are summed in one round

INLINE uint own_item(void) { return (uint)get_local_id(0) % GROUP; }
INLINE uint own_lane(void) { return own_item() / TILE_COLUMNS % LANES; }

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
