// Running sums down the rows, each handed to `emit`. At each step a work-group takes LANES * RUN
// rows. Neighbouring items load and emit neighbouring elements; between the two, in local memory,
// each item sums a run of RUN rows in one column.
#define RUN {{run}}
#define PITCH (RUN | 1) // an odd distance spreads the runs over the banks
#define ONE_PASS {{one_pass}}
// Behind a fused permutation, neighbours in memory may be rows of one column.
#define LOADS_DOWN {{loads_down}}
#define STORES_DOWN {{stores_down}}
#define ROW_PITCH (TILE_COLUMNS | (LOADS_DOWN || STORES_DOWN))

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
    int column; // within the tile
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

INLINE slot_t slot_of(int k, const bool down) {
    const uint number = k * GROUP + own_item();
    const int column = down ? number / (LANES * RUN) % TILE_COLUMNS : own_item() % TILE_COLUMNS;
    const int member = BATCH == 1 ? 0
                       : down     ? number / (LANES * RUN * TILE_COLUMNS)
                                  : line_over(k, LANES * RUN);
    const int line = down ? member * (LANES * RUN) + number % (LANES * RUN) : line_of(k);
    const int run = down ? (uint)line / RUN : line_over(k, RUN);
    const slot_t slot = {member, line - member * (LANES * RUN), column, run * TILE_COLUMNS + column,
                         (line + run * (PITCH - RUN)) * ROW_PITCH + column};
    return slot;
}

INLINE bool has_column(job_t job, int column) {
    return INNER % TILE_COLUMNS == 0 || job.first_column + column < INNER;
}

INLINE clw_index column_of(job_t job, int column) {
    return has_column(job, column) ? job.first_column + column : INNER - 1;
}

INLINE job_t member_of(job_t job, slot_t slot) {
    job.outer = job.outer * BATCH + slot.member;
    return job;
}

// Turns this item's run into its running sums, and returns the last.
INLINE total_t scan_run(local total_t* sums) {
    local total_t* run =
        sums + own_item() / TILE_COLUMNS * PITCH * ROW_PITCH + own_item() % TILE_COLUMNS;
    total_t sum = nothing();
    UNROLL
    for (int k = 0; k < RUN; ++k) {
        sum = combine(sum, run[k * ROW_PITCH]);
        run[k * ROW_PITCH] = sum;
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
    local total_t sums[LINES * PITCH * ROW_PITCH], shared[GROUP];
    const job_t first = locate(get_group_id(0), count, segment_rows, segments);
    const int own_column = own_item() % TILE_COLUMNS;
    const int members = BATCH == 1 ? 1 : min(outers - (long)first.outer * BATCH, (long)BATCH);

    // The sum of earlier segments stays apart from this one's, whose small terms it would swamp.
    total_t earlier = nothing(), own = nothing();
#if SPLIT && !ONE_PASS
    for (clw_index back = own_lane() + 1; back <= first.segment; back += LANES) {
        job_t job = first;
        job.index -= back;
        job.segment -= back;
        earlier = combine(earlier, totals[total_place(CLW_ARGS, job, column_of(first, own_column))]);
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
            slot_t slot = slot_of(k, LOADS_DOWN);
            slot.member = min(slot.member, members - 1);
            const job_t job = member_of(first, slot);
            const clw_index row = first_row + min(slot.row, rows - 1);
            const clw_index column = column_of(first, slot.column);
            values[k] = load{{port}}({{from}});
            payloads[k] = payload_of(CLW_ARGS, row);
        }
        UNROLL
        for (int k = 0; k < RUN; ++k) {
            sums[slot_of(k, LOADS_DOWN).place] = lift(values[k], 0);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        total_t total = scan_run(sums);
        const total_t before = scan_lanes(&total, shared);
#if ONE_PASS
        const clw_index tree_column = first.first_column + own_column;
        earlier = look_back(tree, first, segments, tree_column, total, shared);
#endif
        shared[own_item()] = combine(earlier, combine(own, before));
        own = combine(own, total);
        barrier(CLK_LOCAL_MEM_FENCE);

        UNROLL
        for (int k = 0; k < RUN; ++k) {
            const slot_t slot = slot_of(k, STORES_DOWN);
            const total_t sum = combine(shared[slot.owner], sums[slot.place]);
            if (has_column(first, slot.column) && slot.row < rows && slot.member < members) {
                emit(CLW_ARGS, member_of(first, slot), count, first_row + slot.row,
                     first.first_column + slot.column, values[k], payloads[k], sum);
            }
        }
        // Otherwise an item next overwrites only what it has read itself.
#if LOADS_DOWN != STORES_DOWN && !{{one_step}}
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
}
