// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter and key.
ulong2 CLW_OWN(philox)(ulong counter, ulong seed) {
    uint4 x = (uint4)((uint)counter, (uint)(counter >> 32), 0, 0);
    uint2 key = (uint2)((uint)seed, (uint)(seed >> 32));
#pragma unroll
    for (int k = 0; k < 10; ++k) {
        const ulong low = (ulong)x.s0 * 0xD2511F53U;
        const ulong high = (ulong)x.s2 * 0xCD9E8D57U;
        x = (uint4)((uint)(high >> 32) ^ x.s1 ^ key.s0, (uint)high,
                    (uint)(low >> 32) ^ x.s3 ^ key.s1, (uint)low);
        key += (uint2)(0x9E3779B9U, 0xBB67AE85U);
    }
    return (ulong2)((ulong)x.s1 << 32 | x.s0, (ulong)x.s3 << 32 | x.s2);
}
