// An exact sum, and its one rounding.
#if PARTS == 2
typedef long2 total_t;
#define ROUNDED(total) (convert_float2(total) * {{step}})
#else
typedef long total_t;
#define ROUNDED(total) (convert_float(total) * {{step}})
#endif
