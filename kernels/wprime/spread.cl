// Writes one operand of the convolution modulo each prime.

// The host's Operand: 1 / j, or a(i) with g(i) taken from the last values in one of three ways.
enum { RECIPROCALS, FIRST_VALUES, LATER_VALUES, PAIRED_VALUES };

INLINE number sample(ring_t ring, int operand, global const number* last, uint degree, uint i) {
    if (operand == PAIRED_VALUES) {
        return multiply(ring, last[2 * i], last[2 * i + 1]);
    }
    return last[operand == LATER_VALUES ? degree + i : i];
}

// The samples g(i) also become the first of the next values.
KERNEL void spread(global const constants_t* constants, global const number* factorials,
                   global const number* inverses, global ulong* planes, int primes, int log_size,
                   uint degree, global number* next, int operand, global const number* last) {
    const uint i = get_global_id(0);
    const ring_t ring = open_ring(&constants->ring);
    number term = from_word(0);
    if (operand == RECIPROCALS) {
        term = i == 0 ? term : multiply(ring, factorials[i - 1], inverses[i]);
    } else if (i < degree) {
        const number value = sample(ring, operand, last, degree, i);
        next[i] = value;
        term = multiply(ring, value, multiply(ring, inverses[i], inverses[degree - 1 - i]));
        term = (degree - 1 - i) % 2 != 0 ? negate(ring, term) : term;
    }
    const ulong2 words = to_words(term);
    for (int k = 0; k < primes; ++k) {
        const ulong2 scale = constants->scales[operand == RECIPROCALS ? log_size : 0][k];
        ulong residue = field_multiply(words.x, scale.x, field_primes[k]);
        if (sizeof(number) > sizeof(ulong)) {
            residue += field_multiply(words.y, scale.y, field_primes[k]);
        }
        planes[((size_t)k << log_size) + i] = residue;
    }
}
