// Writes out the marked numbers. Word w's go to primes[before + places[w]] and on.
KERNEL void list_primes(CLW_PARAMS, ulong first, uint word_count, global const uint* words,
                        global const uint* places, long before, long length, global ulong* primes) {
    const uint word = get_global_id(0);
    if (word == 0) {
        clw_set_length(length);
    }
    if (word >= word_count) {
        return;
    }
    primes += before + places[word];
    for (uint left = words[word]; left != 0; left &= left - 1) {
        *primes++ = first + 64UL * word + 2 * (31 - clz(left & (0 - left)));
    }
}
