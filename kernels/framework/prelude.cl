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

// Fused stages round as they would apart, so no product may merge with the next stage's sum.
#pragma OPENCL FP_CONTRACT OFF
{{stages}}
#pragma OPENCL FP_CONTRACT ON
#define clw_fail(code) clw_raise(code)

