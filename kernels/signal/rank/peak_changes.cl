// A *change* is a sample that differs from the one before. A work-item notes the first and the last
// change of one block: twice its position, plus one if the signal falls at the first, or rises at
// the last. A block with no change gets -1. The input is the signal from `origin` on.
CLW_KERNEL void peak_changes(CLW_PARAMS, long blocks, long block, long start, long origin, long end) {
    const clw_index number = get_global_id(0);
    if (number >= blocks) {
        return;
    }
    const clw_index first = max(start + number * block, 1L) - origin;
    const clw_index stop = min(start + (number + 1) * block, end) - origin;
    clw_index early = first, late = stop - 1;
    while (early < stop && load0(early) == load0(early - 1)) {
        ++early;
    }
    while (late > early && load0(late) == load0(late - 1)) {
        --late;
    }
    store0(number, 0, early < stop ? 2 * (origin + early) + (load0(early) < load0(early - 1)) : -1);
    store0(number, 1, early < stop ? 2 * (origin + late) + (load0(late) > load0(late - 1)) : -1);
}
