#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef {{index}} clw_index;
typedef u{{index}} clw_uindex;
#define CLW_INLINE static inline __attribute__((always_inline))
#define CLW_KERNEL kernel __attribute__((reqd_work_group_size({{group_size}})))
#define CLW_PARAMS global long* clw_status, int clw_step{{parameters}}
#define CLW_ARGS clw_status, clw_step{{arguments}}
#define clw_raise(code) (clw_status[0] = (long)clw_step << 32 | (code))
#define clw_set_length(n) (clw_status[1] = (n))

// Division of an index, which is never negative. Without `plain` it is as fast as by a constant: the
// length is a 32-bit argument with a multiplier in its upper half; see kernel/lengths.cpp.
#define clw_quotient_plain(length, i) ((clw_index)((clw_uindex)(i) / (clw_uindex)(length)))
#define clw_remainder_plain(length, i) ((clw_index)((clw_uindex)(i) % (clw_uindex)(length)))
CLW_INLINE int clw_quotient(ulong length, uint i) {
    return (uint)((length >> 32) * i >> 32) >> (31 - clz((uint)length - 1));
}
CLW_INLINE int clw_remainder(ulong length, uint i) {
    return i - clw_quotient(length, i) * (uint)length;
}

// Fused stages round as they would apart, so no product may merge with the next stage's sum.
#pragma OPENCL FP_CONTRACT OFF
{{stages}}
#pragma OPENCL FP_CONTRACT ON
#define clw_fail(code) clw_raise(code)

