// `distance` keeps the highest peak, drops those too near it, and so on. A *leader* outranks every
// peak that is near it, so it stays, and the stretches between leaders do not affect one another.
// Of two equal peaks the earlier outranks the later.

CLW_KERNEL void peak_leaders(CLW_PARAMS, long count, long distance, global const uchar* marks,
                             global uchar* leads, global uchar* states) {
    const clw_index k = get_global_id(0);
    if (k >= count) {
        return;
    }
    bool is_leader = marks[k];
    if (is_leader) {
        const value_t height = load0(k);
        for (clw_index step = 1; step < distance && is_leader; ++step) {
            is_leader = !(step <= k && marks[k - step] && load0(k - step) >= height) &&
                        !(step < count - k && marks[k + step] && load0(k + step) > height);
        }
    }
    leads[k] = is_leader;
    states[k] = is_leader ? KEPT : marks[k] ? OPEN : NONE;
}
