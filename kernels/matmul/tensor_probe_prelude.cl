// The little of product.cl that a probe needs, which gets no prelude from the host.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define INLINE static inline __attribute__((always_inline))
#define A 0
#define B 1
typedef {{real}} R;
typedef {{strip}} strip_t;
#define STRIP (16 / (int)sizeof(R))
