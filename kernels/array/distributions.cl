// Two independent values from 128 random bits. Both precisions take each word from its top bit
// down, so they agree to rounding.

{{real}}2 CLW_OWN(uniform_pair)(ulong2 bits) {
    const {{real}} unit = ({{real}})0x1p-{{digits}}f;
    return convert_{{real}}2(bits >> (64 - {{digits}})) * unit;
}

// Box and Muller's method. The radius uses all 64 bits, so the tails reach 9.4 in either precision.
{{real}}2 CLW_OWN(normal_pair)(ulong2 bits) {
    const {{real}} survival = convert_{{real}}(bits.x | 1) * 0x1p-64f;
    const {{real}} half_turns = 2 * CLW_OWN(uniform_pair)(bits).y;
    return sqrt(-2 * log(survival)) * ({{real}}2)(cospi(half_turns), sinpi(half_turns));
}
