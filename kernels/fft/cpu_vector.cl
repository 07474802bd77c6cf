#ifndef FFT_VECTOR_{{vector}}
#define FFT_VECTOR_{{vector}}
typedef {{vector}} __attribute__((aligned(sizeof({{real}})))) unaligned_{{vector}};
typedef struct { {{vector}} x, y; } split_{{vector}};
#endif
