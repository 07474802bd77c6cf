// Work-groups pass the totals of their segments to each other within one launch, in a tree. Level 0
// has the segments' totals, and each further level the sums of LANES totals of the level below.
// What precedes a segment is the sum of its ancestors' earlier siblings, so the order of the
// additions depends on the segment's number alone, and not on which work-group is ready first.
// A work-group waits only for those with lower numbers, which NVIDIA's GPUs start before it.
//
// `tree` starts as zeros. It is [outer, node, NODE]. Each 32 bits of a total lie in one
// word with a mark, so a reader that sees the mark has the bits too and needs no fence.
// A node takes NODE words, which keeps it out of its neighbours' sectors of the cache: work-groups
// that poll a sector hold up the one that writes to it.
#define NODE {{node_words}}
#define MARK (1UL << 32)

INLINE void publish(volatile global ulong* node, total_t total) {
    const words_u bits = {total};
#pragma unroll
    for (int w = 0; w < WORDS; ++w) {
        node[w] = MARK | bits.words[w];
    }
}

INLINE total_t await(volatile global const ulong* node) {
    words_u bits;
    ulong marks;
    do {
        marks = MARK;
#pragma unroll
        for (int w = 0; w < WORDS; ++w) {
            const ulong word = node[w];
            marks &= word;
            bits.words[w] = (uint)word;
        }
    } while (marks == 0);
    return bits.total;
}

// This lane's sibling of the node `index`, if that sibling comes before the node.
INLINE total_t earlier_sibling(volatile global const ulong* level, clw_uindex index, bool active) {
    const clw_uindex sibling = index / LANES * LANES + own_lane();
    return active && sibling < index ? await(level + (size_t)sibling * NODE) : nothing();
}

// Publishes the segment's `total`, and returns the sum of all segments before it.
INLINE total_t look_back(volatile global ulong* tree, job_t job, clw_uindex segments,
                         clw_index column, total_t total, local total_t* shared) {
    const size_t nodes = segments + segments / (LANES - 1);
    const bool active = column < INNER;
    volatile global ulong* level = tree + job.outer * nodes * NODE + column * WORDS;
    clw_uindex index = job.segment, width = segments;
    total_t near = nothing();
    // The last of LANES siblings makes their parent, before it waits for anything further back.
    for (; index % LANES == LANES - 1; index /= LANES, width /= LANES) {
        total_t siblings = earlier_sibling(level, index, active);
        scan_lanes(&siblings, shared);
        near = combine(siblings, near);
        level += (size_t)width * NODE;
    }
    if (active && own_lane() == 0) {
        publish(level + (size_t)index * NODE, combine(near, total));
    }
    total_t far = nothing();
    for (; index > 0; index /= LANES, width /= LANES) {
        far = combine(earlier_sibling(level, index, active), far);
        level += (size_t)width * NODE;
    }
    scan_lanes(&far, shared);
    return combine(far, near);
}
