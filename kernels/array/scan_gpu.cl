// Running sums down the rows, each handed to `emit`. At each step a work-group takes LANES * RUN
// rows. Neighbouring items load and emit neighbouring elements; between the two, in local memory,
// each item sums a run of RUN rows in one column.
#define RUN {{run}}
#define PITCH (RUN | 1) // an odd distance spreads the runs over the banks
#define ONE_PASS {{one_pass}}

// PoCL runs this kernel only in tests, and takes seconds to build it unrolled.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define UNROLL _Pragma("unroll 1")
#else
#define UNROLL _Pragma("unroll")
#endif

// One of the RUN elements that an item loads and emits.
typedef struct {
    int member; // of the batch
    int row;    // within the step
    int owner;  // the item that sums it
    int place;  // in local memory
} slot_t;

// The rows of all members are numbered as lines, of which the work-group loads LINES at a time.
#define LINES (BATCH * LANES)
INLINE int line_of(int k) { return k * LINES + (int)(own_item() / TILE_COLUMNS); }

// line_of(k) / n. Where it can, it differs between slots by a constant, which takes no register.
INLINE int line_over(int k, const int n) {
    if (n % LINES == 0) {
        return k * LINES / n;
    }
    return LINES % n == 0 ? k * (LINES / n) + (int)((uint)line_of(0) / n) : (uint)line_of(k) / n;
}

INLINE slot_t slot_of(int k) {
    const int column = own_item() % TILE_COLUMNS;
    const int member = BATCH > 1 ? line_over(k, LANES * RUN) : 0, run = line_over(k, RUN);
    const slot_t slot = {member, line_of(k) - member * (LANES * RUN), run * TILE_COLUMNS + column,
                         (line_of(k) + run * (PITCH - RUN)) * TILE_COLUMNS + column};
    return slot;
}

INLINE job_t member_of(job_t job, slot_t slot) {
    job.outer = job.outer * BATCH + slot.member;
    return job;
}

// Turns this item's run into its running sums, and returns the last.
INLINE total_t scan_run(local total_t* sums) {
    local total_t* run =
        sums + own_item() / TILE_COLUMNS * PITCH * TILE_COLUMNS + own_item() % TILE_COLUMNS;
    total_t sum = nothing();
    UNROLL
    for (int k = 0; k < RUN; ++k) {
        sum = combine(sum, run[k * TILE_COLUMNS]);
        run[k * TILE_COLUMNS] = sum;
    }
    return sum;
}

CLW_KERNEL void {{name}}(CLW_PARAMS, long outers, long count, long segment_rows, long segments
#if ONE_PASS
                     , volatile global ulong* tree
#elif SPLIT
                     , global const total_t* restrict totals
#endif
) {
    local total_t sums[GROUP * PITCH], shared[GROUP];
#if ONE_PASS
    // Tiles are handed out in the order in which work-groups start, so a work-group waits only for
    // those that already run. The word before the tree counts them.
    local uint ticket;
    if (own_item() == 0) {
        ticket = atomic_inc((volatile global uint*)tree);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const job_t first = locate(ticket, count, segment_rows, segments);
#else
    const job_t first = locate(get_group_id(0), count, segment_rows, segments);
#endif
    const clw_index own_column = first.first_column + own_item() % TILE_COLUMNS;
    const bool has_column = INNER % TILE_COLUMNS == 0 || own_column < INNER;
    const clw_index column = has_column ? own_column : INNER - 1;
    const int members = BATCH == 1 ? 1 : min(outers - (long)first.outer * BATCH, (long)BATCH);

    // The sum of earlier segments stays apart from this one's, whose small terms it would swamp.
    total_t earlier = nothing(), own = nothing();
#if SPLIT && !ONE_PASS
    for (clw_index back = own_lane() + 1; back <= first.segment; back += LANES) {
        earlier = combine(earlier, totals[(first.index - back) * INNER + column]);
    }
    scan_lanes(&earlier, shared);
#endif

#pragma unroll 1
    for (long done = 0; done < ({{one_step}} ? 1 : first.rows); done += LANES * RUN) {
        const int rows = min(first.rows - done, (long)(LANES * RUN));
        const clw_index first_row = first.first_row + done;
        input_t values[RUN];
        payload_t payloads[RUN];
        // Past the array's end an item loads the last element again, which changes no sum that is
        // used. With a branch around each load, a fused stage would make the next load wait.
        UNROLL
        for (int k = 0; k < RUN; ++k) {
            slot_t slot = slot_of(k);
            slot.member = min(slot.member, members - 1);
            const job_t job = member_of(first, slot);
            const clw_index row = first_row + min(slot.row, rows - 1);
            values[k] = load{{port}}({{from}});
            payloads[k] = payload_of(CLW_ARGS, row);
        }
        UNROLL
        for (int k = 0; k < RUN; ++k) {
            sums[slot_of(k).place] = lift(values[k], 0);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        total_t total = scan_run(sums);
        const total_t before = scan_lanes(&total, shared);
#if ONE_PASS
        earlier = look_back(tree + 1, first, segments, own_column, total, shared);
#endif
        shared[own_item()] = combine(earlier, combine(own, before));
        own = combine(own, total);
        barrier(CLK_LOCAL_MEM_FENCE);

        UNROLL
        for (int k = 0; k < RUN; ++k) {
            const slot_t slot = slot_of(k);
            const total_t sum = combine(shared[slot.owner], sums[slot.place]);
            if (has_column && slot.row < rows && slot.member < members) {
                emit(CLW_ARGS, member_of(first, slot), count, first_row + slot.row, column,
                     values[k], payloads[k], sum);
            }
        }
    }
}
