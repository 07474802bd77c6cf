// Sets result[0], which starts as 0, to 1 if the loop is cut short. The compiler can know neither
// the count of turns nor a shorter way to the sum.
kernel void loop_ends_early(global uint* result) {
    const uint turns = 100000 + result[0];
    uint x = 1;
    for (uint turn = 0; turn < turns; ++turn) {
        x = (x ^ x >> 15) * 2654435761u + 1;
    }
    result[0] = x != 2006133338u;
}
