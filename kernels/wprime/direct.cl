// Products of consecutive integers. Each task has work-items in proportion to its length.
#define CHAINS 4

// first (first + 1) ... (first + count - 1), shared by `items` work-items from `first_item` on.
typedef struct {
    stored_ring_t ring;
    ulong first, count;
    uint first_item, items;
    ulong share; // factors for each item but the last
} task_t;

INLINE uint task_of(global const task_t* tasks, uint task_count, uint item) {
    uint low = 0;
    for (uint high = task_count; high - low > 1;) {
        const uint middle = (low + high) / 2;
        if (tasks[middle].first_item <= item) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

// The factors go in as they are, so the result, in Montgomery's form, is short of R^count.
INLINE number range_product(ring_t ring, ulong factor, uint count) {
    number chains[CHAINS];
#pragma unroll
    for (int k = 0; k < CHAINS; ++k) {
        chains[k] = ring.one;
    }
    for (; count >= CHAINS; count -= CHAINS, factor += CHAINS) {
#pragma unroll
        for (int k = 0; k < CHAINS; ++k) {
            chains[k] = multiply(ring, chains[k], from_word(factor + k));
        }
    }
    number product = chains[0];
#pragma unroll
    for (int k = 1; k < CHAINS; ++k) {
        product = multiply(ring, product, chains[k]);
    }
    for (; count > 0; --count, ++factor) {
        product = multiply(ring, product, from_word(factor));
    }
    return product;
}

// Group g leaves its part of task t in parts[g + t]: both only grow, so no two pairs share a slot.
KERNEL void direct(global const task_t* tasks, uint task_count, global ulong2* parts) {
    local number values[GROUP];
    const uint lane = get_local_id(0);
    const uint index = task_of(tasks, task_count, get_global_id(0));
    global const task_t* task = tasks + index;
    const ring_t ring = open_ring(&task->ring);
    const uint item = get_global_id(0) - task->first_item;
    const bool active = item < task->items;
    const ulong skipped = item * task->share;
    const uint count = active ? min(task->share, task->count - skipped) : 0;
    const uint rank = min(item, lane);
    const uint after = active ? min(task->items - 1 - item, GROUP - 1 - lane) : 0;
    const number own = range_product(ring, task->first + skipped, count);
    const number product = run_product(ring, values, own, rank, after);
    if (active && rank == 0) {
        parts[get_group_id(0) + index] = to_words(product);
    }
}
