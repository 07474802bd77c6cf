// k! and 1 / k!, a run of k for each work-item. For the run [a, b), `seeds` has a! and 1 / b!.
KERNEL void tabulate(global const constants_t* constants, global const ulong2* seeds, uint runs,
                     uint run_length, global number* factorials, global number* inverses) {
    const uint run = get_global_id(0);
    if (run >= runs) {
        return;
    }
    const ring_t ring = open_ring(&constants->ring);
    const number r_squared = from_words(constants->r_squared);
    const uint first = run * run_length;
    number factorial = from_words(seeds[2 * run]);
    number inverse = from_words(seeds[2 * run + 1]);
    number rising = multiply(ring, from_word(first), r_squared);
    number falling = multiply(ring, from_word(first + run_length), r_squared);
    for (uint k = 0; k < run_length; ++k) {
        factorials[first + k] = factorial;
        rising = add(ring, rising, ring.one);
        factorial = multiply(ring, factorial, rising);
        inverse = multiply(ring, inverse, falling);
        falling = subtract(ring, falling, ring.one);
        inverses[first + run_length - 1 - k] = inverse;
    }
}
