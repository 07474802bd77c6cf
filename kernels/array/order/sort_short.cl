// A work-group sorts LINES short lines in local memory, by a bitonic network on WIDTH places.
// Each comparison puts the lesser key first, so the places past a line's end need none.
#define GROUP {{group}}
#define LINES {{lines}}
#define WIDTH {{width}}

CLW_KERNEL void sort_short(CLW_PARAMS, long lines, long length) {
    local key_t keys[LINES * WIDTH];
    local ushort origins[GIVES_ORIGINS ? LINES * WIDTH : 1];
    const clw_index first = (clw_index)get_group_id(0) * LINES;
    const int held = min((long)LINES, lines - first), count = length;

    // Neighbouring work-items take neighbours in memory.
#define FOR_EACH_ELEMENT                                                                           \
    for (int e = get_local_id(0); e < LINES * WIDTH; e += GROUP)                                   \
        if (LINE < held && K < count)
#define LINE (INNER > 1 ? e % LINES : e / WIDTH)
#define K (INNER > 1 ? e / LINES : e % WIDTH)

    FOR_EACH_ELEMENT {
        keys[LINE * WIDTH + K] = key_of(value_at(CLW_ARGS, first + LINE, K));
        if (GIVES_ORIGINS) {
            origins[LINE * WIDTH + K] = K;
        }
    }
    for (int size = 2; size <= WIDTH; size *= 2) {
        for (int stride = size / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            const int partner = stride == size / 2 ? size - 1 : stride;
            for (int pair = get_local_id(0); pair < held * (WIDTH / 2); pair += GROUP) {
                const int low = 2 * pair - (pair & (stride - 1)), high = low ^ partner;
                if ((high & (WIDTH - 1)) >= count) {
                    continue;
                }
                const key_t a = keys[low], b = keys[high];
                bool swaps = precedes(b, a);
#if GIVES_ORIGINS
                const ushort from_a = origins[low], from_b = origins[high];
                swaps |= !precedes(a, b) & (from_b < from_a);
                origins[low] = swaps ? from_b : from_a;
                origins[high] = swaps ? from_a : from_b;
#endif
                keys[low] = swaps ? b : a;
                keys[high] = swaps ? a : b;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_ELEMENT {
        give(CLW_ARGS, first + LINE, K, keys[LINE * WIDTH + K],
             origins[GIVES_ORIGINS ? LINE * WIDTH + K : 0]);
    }
}
