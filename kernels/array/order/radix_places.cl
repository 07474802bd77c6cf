// A team of work-items has a word for each digit, which holds the place in the tile of the team's
// next key with that digit. In take_place, each member gets the place for one key. Members with
// the same digit get consecutive places, in their own order.
#if {{ptx}}
#define TEAM 32
#define PLACE_SHIFT 0

CLW_INLINE void team_barrier(void) { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

// A vote on each bit of the digit finds the members that share it.
CLW_INLINE uint take_place(volatile local uint* words, uint digit, uint member) {
    uint peers = ~0u;
#pragma unroll
    for (int bit = 0; bit < 8; ++bit) {
        uint same;
        asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                     "vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
                     : "=r"(same)
                     : "r"(digit), "r"(1u << bit));
        peers &= same;
    }
    const uint place = words[digit] + popcount(peers & ((1u << member) - 1));
    team_barrier();
    if (peers >> member == 1) {
        words[digit] = place + 1;
    }
    team_barrier();
    return place;
}
#else
#define TEAM 16
#define PLACE_SHIFT 16

CLW_INLINE void team_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }

// The low half of the word collects a bit from each member that shares the digit.
CLW_INLINE uint take_place(volatile local uint* words, uint digit, uint member) {
    atomic_add(words + digit, 0x10000 + (1 << member));
    team_barrier();
    const uint seen = words[digit];
    const uint from_here = (seen & 0xffff) >> member;
    team_barrier();
    if (from_here == 1) {
        words[digit] = seen & 0xffff0000;
    }
    team_barrier();
    return (seen >> 16) - popcount(from_here);
}
#endif
