// A polynomial g of degree d with leading coefficient `lead` is known at 0, ..., d - 1. Lagrange's
// formula gives it at any x >= d as
//
//     g(x) = x! / (x - d)! * (lead + sum over i of a(i) / (x - i)),
//     a(i) = (-1)^(d - 1 - i) g(i) / (i! (d - 1 - i)!),
//
// and the sum is a convolution, done exactly modulo several primes. Numbers of the ring are in
// Montgomery's form throughout.

// The host's ShiftConstants. Q is the product of the primes in use.
typedef struct {
    stored_ring_t ring;
    ulong2 r_squared;
    ulong2 minus_q;
    ulong2 cofactors[{{most_primes}}]; // Q / q
    // For each prime, what the low and the high word of a number are multiplied by on their way
    // into a transform: row 0 for a(i), and row s for 1 / j in a transform of size 2^s.
    ulong2 scales[{{scale_rows}}][{{most_primes}}];
} constants_t;
