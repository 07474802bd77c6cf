// What every ring has, on top of its own file.

// The host's Modulus.
typedef struct {
    ulong2 modulus, inverse, one;
} stored_ring_t;

INLINE ring_t open_ring(global const stored_ring_t* stored) {
    const ring_t ring = {from_words(stored->modulus), from_words(stored->inverse),
                         from_words(stored->one)};
    return ring;
}

INLINE number from_word(ulong word) { return from_words((ulong2)(word, 0)); }
INLINE number negate(ring_t ring, number a) { return subtract(ring, from_word(0), a); }
INLINE number add(ring_t ring, number a, number b) { return subtract(ring, a, negate(ring, b)); }

// Multiplies the values of a run of neighbouring work-items, for the first of them. This one is
// number `rank` in its run, and `after` more follow it. Every item of the group must call this.
INLINE number run_product(ring_t ring, local number* values, number value, uint rank, uint after) {
    const uint item = get_local_id(0);
    for (uint step = 1; step < GROUP; step *= 2) {
        values[item] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((rank & (2 * step - 1)) == 0 && step <= after) {
            value = multiply(ring, value, values[item + step]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return value;
}
